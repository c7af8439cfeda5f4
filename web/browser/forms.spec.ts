// The form for a formula keeps its table and its choices.
import { expect } from "@playwright/test";
import { follow, numberAt, test } from "./app";
import { choose, csv, fit, noise } from "./forms";

const trial = (rows: number): string =>
  csv("y,dose,soil", rows, (i) => [i === 3 ? "" : 10 * (i % 2) + noise(i), 1 + (i % 3), i % 2 ? "sand" : "clay"]);

test("choices outlive a new formula, an updated table, a bad file and a reload", async ({ app, page }) => {
  const formula = page.getByLabel("Formula", { exact: true });
  const expectKept = async (): Promise<void> => {
    await expect(page.getByText("updated.csv: 60 rows")).toBeVisible();
    await expect(page.getByLabel("Type of dose")).toHaveValue("text");
    await expect(page.getByLabel("Reference level of dose")).toHaveValue("3");
    await expect(page.getByLabel("Reference level of soil")).toHaveValue("sand");
    await expect(formula).toHaveValue("y ~ soil + dose");
    await expect(page.locator("#outline")).toContainText("59 of 60 rows used");
  };
  await app.open("/new/formula");
  await choose(page, "Table", "trial.csv", trial(30));
  await page.getByLabel("Type of dose").selectOption("text");
  await page.getByLabel("Reference level of dose").selectOption("3");
  await page.getByLabel("Reference level of soil").selectOption("sand");
  await formula.fill("y ~ soil");
  await page.reload();
  await expect(page.getByLabel("Reference level of soil")).toHaveValue("sand");
  await fit(page);
  await expect(page.getByText("29 of 30 rows used")).toBeVisible();

  await follow(page, "Model and settings");
  await expect(page.locator("main .facts")).toContainText("dose: 3; soil: sand");
  await follow(page, "Open in the editor");
  await formula.fill("y ~ soil + dose");
  await choose(page, "Table", "updated.csv", trial(60));
  await expectKept();
  await choose(page, "Table", "empty.csv", "\n");
  await expect(page.getByRole("alert")).toContainText("empty.csv");
  await expectKept();
  await page.reload();
  await expectKept();
  await follow(page, "Fits");
  await page.goBack();
  await expectKept();

  await fit(page);
  await expect(page.getByText("59 of 60 rows used")).toBeVisible();
  expect(Math.abs((await numberAt(page, "soilclay", "Median")) + 10)).toBeLessThan(1);
  expect(Math.abs(await numberAt(page, "dose1", "Median"))).toBeLessThan(1);
});

test("the levels of an ordinal response are arranged in the form", async ({ app, page }) => {
  const grade = (x: number): string => (x < -0.5 ? "poor" : x < 0.5 ? "fair" : "good");
  await app.open("/new/formula");
  await choose(
    page,
    "Table",
    "grades.csv",
    csv("grade,x", 90, (i) => [grade(i / 45 - 1 + noise(i)), i / 45 - 1]),
  );
  await page.getByLabel("Formula", { exact: true }).fill("grade ~ x");
  await page.getByLabel("Family").selectOption("ordinal");
  const levels = page.locator(".order li span");
  await expect(levels).toHaveText(["fair", "good", "poor"]);
  await page.getByRole("button", { name: "Move poor up" }).click();
  await expect(levels).toHaveText(["fair", "poor", "good"]);
  await page.keyboard.press("Enter");
  await expect(levels).toHaveText(["poor", "fair", "good"]);
  await page.reload();
  await expect(levels).toHaveText(["poor", "fair", "good"]);
  await fit(page);
  expect(await numberAt(page, "x", "2.5%")).toBeGreaterThan(1);
  await expect(page.getByRole("rowheader", { name: "cutpoint[poor|fair]" })).toBeVisible();
});
