// Predict and Effects say what they hold fixed, and take dates as dates.
import { expect } from "@playwright/test";
import { figure, follow, test } from "./app";
import { choose, csv, fitFormula, keyNumbers, noise } from "./forms";

test("a multilevel fit predicts an average group, at a level that stays", async ({ app, page }) => {
  const effects = [-9, 1, 8, 4, -4];
  await app.open("/new/formula");
  const table = csv("y,x,before,id", 60, (i) => [
    (i % 4) + 7 + (effects[i % 5] ?? 0) + noise(i),
    i % 4,
    7,
    `00${i % 5}`,
  ]);
  await fitFormula(page, table, "y ~ x + offset(before) + (1 | id)");
  await follow(page, "Effects");
  await expect(figure(page, "effects")).toContainText("averaged over the 60 fitted rows");
  await page.getByLabel("Hold the rest at typical values").check();
  await expect(figure(page, "effects")).toContainText("Held at before = 7");

  await follow(page, "Predict");
  await expect(page.getByText("This is for an average id")).toBeVisible();
  const x = Number(await page.getByLabel("x", { exact: true }).inputValue());
  expect(Math.abs(((await keyNumbers(page, "Expected y"))[0] ?? 0) - (7 + x))).toBeLessThan(1.5);
  await page.getByLabel("id", { exact: true }).fill("002");
  await page.getByLabel("Interval level").fill("80");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("the level is 80");
  await page.getByLabel("Interval level").fill("0.8");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Its 80% interval")).toBeVisible();
  expect(Math.abs(((await keyNumbers(page, "Expected y"))[0] ?? 0) - (15 + x))).toBeLessThan(1);

  await choose(page, "Table of new rows", "new.csv", "x,before,id\n1,7,002\n");
  await page.getByRole("button", { name: "Predict" }).click();
  await expect(page.getByRole("columnheader", { name: "Its 80% interval" })).toBeVisible();
  await follow(page, "Type one row instead");
  await expect(page.getByLabel("Interval level")).toHaveValue("0.8");
});

test("dates are plotted as dates, and a future one is typed as the table has them", async ({ app, page }) => {
  const dayFirst = (days: number): string =>
    new Date(Date.UTC(2024, 0, 1 + days)).toLocaleDateString("en-GB", { timeZone: "UTC" });
  await app.open("/new/formula");
  await fitFormula(
    page,
    csv("y,day", 60, (i) => [0.6 * i + noise(i), dayFirst(6 * i)]),
    "y ~ day",
  );
  await follow(page, "Effects");
  await expect(figure(page, "effects")).toContainText("Jul 2024");
  await app.open("/fits/table/plots/ppc-intervals?x=day");
  await expect(figure(page, "ppc-intervals")).toContainText("Jul 2024");

  await follow(page, "Predict");
  for (const [typed, days] of Object.entries({ "01/02/2025": 397, "2025-06-01": 517 })) {
    await page.getByLabel("day", { exact: true }).fill(typed);
    await page.keyboard.press("Enter");
    await page.waitForURL((url) => url.searchParams.get("at.day") === typed);
    expect(Math.abs(((await keyNumbers(page, "Expected y"))[0] ?? 0) - days / 10)).toBeLessThan(1);
  }
});
