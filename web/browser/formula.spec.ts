// From a spreadsheet to a prediction. The trial is simulated: yield is 20 + 0.05 rain + 0.2 dose,
// 6 more on loam and 4 less on sand than on clay, with a standard deviation of 2 between farms and within them.
import { expect } from "@playwright/test";
import { figure, follow, numberAt, settled, test } from "./app";
import { choose, csv, fit, keyNumbers } from "./forms";

test("an Excel file becomes a multilevel fit and a prediction", async ({ app, page }) => {
  await app.open("/new/formula");
  await page.getByLabel("Table", { exact: true }).setInputFiles("web/browser/testdata/trial.xlsx");
  await expect(page.getByText("trial.xlsx: 96 rows of 6 columns")).toBeVisible();
  expect(await numberAt(page, "rain", "Missing")).toBe(1);
  await expect(page.locator(".doubt")).toContainText('row 24 holds "none given"');
  await page.getByLabel("Type of dose").selectOption("number");
  await expect(page.locator(".doubt.suspect")).toHaveCount(0);
  await page.getByLabel("Reference level of soil").selectOption("sand");

  const formula = page.getByLabel("Formula", { exact: true });
  await formula.pressSequentially("cro");
  await page.getByRole("option", { name: "crop yield" }).click();
  await formula.pressSequentially(" ~ rain + soil + dose + (1 | farm)");
  await expect(formula).toHaveValue("`crop yield` ~ rain + soil + dose + (1 | farm)");
  await expect(page.getByRole("list", { name: "Terms" })).toContainText("(1 | farm)");
  await expect(page.locator("#live-priors")).toContainText("soilclay");
  await expect(page.locator("#outline")).toContainText("Dropped row 14, where rain is missing.");

  await page.getByRole("button", { name: "Keep and open" }).click();
  await expect(page.locator("[data-verdict]")).toHaveAttribute("data-verdict", "ok");
  expect(Math.abs((await numberAt(page, "soilloam", "Median")) - 10)).toBeLessThan(1.5);

  await follow(page, "Effects");
  await expect(figure(page, "effects")).toContainText("loam");
  await follow(page, "Group effects");
  await expect(figure(page, "group-effects")).toContainText("farm 8");

  await follow(page, "Predict");
  await page.getByLabel("soil").selectOption("loam");
  await page.waitForURL(/loam/);
  await settled(page);
  await page.getByLabel("rain").fill("400");
  await page.getByLabel("farm").fill("a new one");
  await page.keyboard.press("Enter");
  await expect(page.getByText("New groups of farm")).toBeVisible();
  const [expected = 0] = await keyNumbers(page, "Expected crop yield");
  const [lower = 0, upper = 0] = await keyNumbers(page, "of new observations");
  expect(Math.abs(expected - 47)).toBeLessThan(2.5);
  expect(upper - lower).toBeGreaterThan(9);

  const rows = "rain,soil,dose,farm\n200,sand,0,farm 1\n500,sand,0,farm 1\n";
  await page
    .getByLabel("Table of new rows")
    .setInputFiles({ name: "new.csv", mimeType: "text/csv", buffer: Buffer.from(rows) });
  await page.getByRole("button", { name: "Predict" }).click();
  const rise = (await numberAt(page, "2", "Expected")) - (await numberAt(page, "1", "Expected"));
  expect(Math.abs(rise - 15)).toBeLessThan(2.5);

  await follow(page, "Regression");
  expect((await keyNumbers(page, "Bayesian R²"))[0]).toBeGreaterThan(0.8);
  await follow(page, "Open in the editor");
  await expect(page.getByLabel("Reference level of soil")).toHaveValue("sand");
  await page.goBack();
  await follow(page, "Edit as Stan");
  await page.getByRole("button", { name: "Keep and open" }).click();
  await expect(page.locator("[data-verdict]")).toBeVisible();
  await follow(page, "Table");
  expect(Math.abs((await numberAt(page, "b[3]", "Median")) - 10)).toBeLessThan(1.5);
});

test("the form suggests families for a survival time, and its fit is checked by Kaplan–Meier curves", async ({
  app,
  page,
}) => {
  // The times are evenly spread quantiles of exponential distributions, with a hazard ratio of e, and end at 2.
  const rows = csv("time,died,arm", 200, (i) => {
    const time = -Math.log((Math.floor(i / 2) + 0.5) / 100) / Math.exp(i % 2);
    return [Math.min(time, 2), time < 2 ? 2 : 1, i % 2];
  });
  await app.open("/new/formula");
  await choose(page, "Table", "times.csv", rows);
  await page.getByLabel("Formula", { exact: true }).fill("Surv(time, died) ~ arm");
  await page.getByRole("button", { name: "cox", exact: true }).click();
  await expect(page.getByLabel("Family")).toHaveValue("cox");
  await fit(page);
  expect(Math.abs((await numberAt(page, "arm", "Median")) - 1)).toBeLessThan(0.1);
  await follow(page, "Predictive checks");
  await page.getByRole("link", { name: /Kaplan–Meier/ }).click();
  await expect(figure(page, "ppc-survival")).toContainText("simulated data sets");
});
