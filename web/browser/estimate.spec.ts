// An estimate is put together from menus, read back as a sentence, saved, and reported.
import { expect } from "@playwright/test";
import { figure, follow, numberAt, settled, test, violations } from "./app";
import { choose, csv, fitFormula, noise } from "./forms";

test("a contrast goes from menus, through another population, to the report", async ({ app, page }) => {
  await app.open("/new/formula");
  // The drug adds 2 for women, and 6 for men.
  const table = csv("y,arm,sex,age", 80, (i) => [
    10 + (i % 2) * (i % 4 < 2 ? 2 : 6) + (i % 7) / 2 + noise(i),
    i % 2 ? "drug" : "control",
    i % 4 < 2 ? "f" : "m",
    40 + (i % 7),
  ]);
  await fitFormula(page, table, "y ~ arm * sex + age");
  await follow(page, "Averages and contrasts");
  const pick = async (menu: string, label: string): Promise<void> => {
    await page.getByLabel(menu, { exact: true }).selectOption({ label });
    await settled(page);
  };
  await pick("Compare", "Values of age");
  await expect(page.getByLabel("Reference, others")).toHaveValue("41,45");
  await pick("Compare", "Levels of arm");
  await pick("Within each", "sex");
  await expect(page.locator(".definition")).toHaveText(
    "The difference in the average expected y with arm set to drug against control, over the 80 fitted rows, within each sex.",
  );
  expect(Math.abs((await numberAt(page, "m", "Median")) - 6)).toBeLessThan(0.7);
  expect(await violations(page)).toEqual([]);

  await pick("Within each", "–");
  await choose(page, "Table of rows to average over", "town.csv", "sex,age,N\nf,42,900\nm,42,100\n");
  await page.getByRole("button", { name: "Average over these rows" }).click();
  await expect(page.getByText("The rows are those of town.csv")).toBeVisible();
  await pick("Weights", "N");
  expect(Math.abs((await numberAt(page, "drug - control", "Median")) - 2.4)).toBeLessThan(0.7);

  await page.getByLabel("Save as a variable called").fill("gain");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("heading", { name: "gain" })).toBeVisible();
  await pick("As", "A ratio");
  await expect(page.locator(".definition")).toContainText("2 rows of town.csv weighted by N");
  await expect(figure(page, "contrasts")).toContainText("drug / control");
  const report = await page.request.get(new URL("report.html", page.url()).href);
  expect(await report.text()).toContain("over the 2 rows of town.csv weighted by N");
});
