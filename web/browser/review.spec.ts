// From a Poisson model to one that suits the data, and on to a conclusion, without typing a second formula.
import { expect } from "@playwright/test";
import { figure, follow, numberAt, settled, test, violations } from "./app";
import { csv, fitFormula, noise } from "./forms";

// Geometric counts, whose log mean is 2 + x.
const counts = csv("y,x", 200, (i) => {
  const x = noise(i);
  const uniform = Math.abs(1e4 * Math.sin(i + 1)) % 1;
  return [Math.floor(-Math.log(uniform) * Math.exp(2 + x)), x];
});

test("a remedy is one click, and robustness another", async ({ app, page }) => {
  await app.open("/new/formula");
  await fitFormula(page, counts, "y ~ x", "poisson");
  await expect(page.locator("[data-review]")).toHaveAttribute("data-review", "failed");
  await expect(page.getByRole("heading", { name: "The counts are overdispersed" })).toBeVisible();
  await expect(figure(page, "review")).toContainText("replicates");
  await expect(page.getByText(/gains [\d,.]+ ± [\d.]+ in elpd/)).toBeVisible();
  expect(await violations(page)).toEqual([]);

  await page.getByRole("button", { name: "Use the family negbinomial" }).press("Enter");
  await expect(page.locator("[data-review]")).toHaveAttribute("data-review", "ok");
  await settled(page);

  await follow(page, "x");
  await page.getByRole("button", { name: "Does it hold?" }).click();
  await expect(page.getByRole("heading", { name: /The conclusion about x holds/ })).toBeVisible();
  await expect(figure(page, "robustness")).toContainText("With priors a third as wide");
  expect(Math.abs((await numberAt(page, "As fitted", "Median")) - 1)).toBeLessThan(0.3);
  expect(await violations(page)).toEqual([]);
});
