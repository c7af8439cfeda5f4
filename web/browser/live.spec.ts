// The editor fits at each pause in typing, and keeps versions.
import { expect } from "@playwright/test";
import { figure, follow, numberAt, settled, test, violations } from "./app";
import { choose, csv, editor, fitted, noise, write } from "./forms";

const counts = csv("y,x,z", 120, (i) => [Math.floor(Math.exp(2 + (i % 3) / 2 + 2 * noise(i))), i % 3, noise(i + 500)]);

test("a formula is fitted as it is typed, and kept in versions", async ({ app, page }) => {
  const formula = page.getByLabel("Formula", { exact: true });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 768, height: 1024 });
  await follow(page, "Editor");
  await choose(page, "Table", "counts.csv", counts);
  await formula.fill("y ~ x");
  await fitted(page);
  await page.getByRole("button", { name: "poisson", exact: true }).press("Enter");
  await fitted(page);
  await expect(page.getByLabel("Family")).toBeFocused();
  await expect(page.locator(".changes")).toHaveText("family: gaussian to poisson");
  await expect(page.getByText("The estimates before were on another scale")).toBeVisible();
  await expect(figure(page, "posterior")).toContainText("Prior");
  const median = await numberAt(page, "(Intercept)", "Median");
  expect(await violations(page)).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(768);

  await formula.fill("y ~ x + zz");
  await expect(page.locator("#underline u")).toHaveText("zz");
  await expect(page.locator("#live-estimates")).toHaveClass(/stale/);
  expect(await numberAt(page, "(Intercept)", "Median")).toBe(median);
  await formula.fill("y ~\nx");
  await formula.press("Enter");
  await expect(formula).toHaveValue("y ~ x");
  await fitted(page);
  await page.getByRole("button", { name: "Keep", exact: true }).click();
  await expect(page.getByText("Kept as version 1")).toBeVisible();
  await fitted(page);
  await expect(page.getByText("This is counts, as it is kept")).toBeVisible();
  expect(await numberAt(page, "(Intercept)", "Median")).toBe(median);

  await expect(page.locator("#live-review")).toContainText("Does the model suit the data?");
  await page
    .locator("#live-review")
    .getByRole("button", { name: /negbinomial/ })
    .first()
    .click();
  await expect(page.getByLabel("Family")).toHaveValue("negbinomial");
  await page.reload();
  await fitted(page);
  await expect(page.getByText("It predicts better than before")).toBeVisible();
  await expect(figure(page, "intervals")).toContainText("Before");
  await page.getByRole("button", { name: "Keep", exact: true }).click();
  await expect(page.getByText("Kept as version 2")).toBeVisible();

  await follow(page, "Fits");
  const rows = page.getByRole("table", { name: "Fits" }).locator("tbody tr");
  await expect(rows).toHaveCount(2);
  await expect(rows.last()).toContainText(/Version 2, from 1.*family: poisson to negbinomial.*120.*±/s);
  await expect(rows.first()).toContainText("overdispersion");
  expect(await violations(page)).toEqual([]);
  await app.open("/compare?fits=counts&fits=counts-v2");
  await expect(page.getByRole("table", { name: "The models" })).toContainText("negbinomial");
  await expect(page.locator(".diff")).toBeHidden();
});

test("sliders rewrite the priors of a formula and of a program", async ({ app, page }) => {
  await app.open("/new/formula");
  await choose(
    page,
    "Table",
    "line.csv",
    csv("y,x", 30, (i) => [2 * (i % 5) + noise(i), i % 5]),
  );
  await page.getByLabel("Formula", { exact: true }).fill("y ~ x ");
  await fitted(page);
  await page.locator("#live-priors").getByRole("button", { name: "x", exact: true }).click();
  await fitted(page);
  await page.getByRole("group", { name: "x ~ normal" }).getByRole("slider", { name: "scale" }).press("Home");
  await expect(page.getByLabel("Priors, one per line")).toHaveValue(/^x ~ normal\(\S+, 0\.\d+\)$/);
  await fitted(page);
  expect(await numberAt(page, "x", "Median")).toBeLessThan(1.5);
  expect(await numberAt(page, "x", "Before")).toBeGreaterThan(1.7);
  await page.getByLabel("From the priors alone").check();
  await expect(figure(page, "ppc-ecdf")).toContainText("prior predictive");

  await app.open("/new/program");
  await page.getByLabel("Or type the data").fill('{"y": [1, 2, 3]}');
  await write(
    page,
    "data { vector[3] y; } parameters { real mu; } // β\nmodel { mu ~ normal(0, 1); y ~ normal(mu, 1); }",
  );
  await fitted(page);
  await page.getByRole("slider", { name: "location" }).press("End");
  await expect(editor(page)).toContainText("mu ~ normal(4, 1); y ~");
  await fitted(page);
  expect(Math.abs((await numberAt(page, "mu", "Median")) - 2.5)).toBeLessThan(0.1); // (4 + 6) / 4
  await page.getByRole("button", { name: "Add y_rep and log_lik" }).click();
  await expect(editor(page)).toContainText("y_rep");
  await fitted(page);
  await settled(page);
  await expect(page.locator("#live-accuracy")).toContainText("elpd");
});

test("a slow model shows its draws as they come, and then waits to be asked", async ({ app, page }) => {
  await app.open("/new/program");
  await page.getByText("Sampler settings").click();
  await page.getByLabel("Draws", { exact: true }).fill("100000000");
  await page.getByLabel("Thinning").fill("2000");
  await write(page, "parameters { real mu; } model { mu ~ normal(3, 1); }");
  await expect(page.getByText("These are the draws so far")).toBeVisible();
  await expect(page.locator("#live-verdict [data-live-verdict]")).toBeVisible();
  await page.waitForTimeout(3000); // after which a fit counts as slow
  await page.getByLabel("Draws", { exact: true }).fill("1000");
  await page.getByLabel("Thinning").fill("1");
  await expect(page.getByText("waits to be asked")).toBeVisible();
  await fitted(page);
  expect(Math.abs((await numberAt(page, "mu", "Median")) - 3)).toBeLessThan(0.15);
  await follow(page, "Fits");
  await expect(page.getByRole("table", { name: "Fits" })).toHaveCount(0);
});
