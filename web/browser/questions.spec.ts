import { expect } from "@playwright/test";
import { figure, follow, numberAt, test, violations } from "./app";

test("a question is asked, saved, used as a variable and removed", async ({ app, page }) => {
  const ask = async (expression: string) => {
    await page.getByLabel("A question, as a Stan expression").fill(expression);
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
  };
  await app.runExample("cars");
  await app.open("/fits/cars");
  await follow(page, "Questions");
  await ask("b_wr < 0");
  await expect(page.getByRole("alert").first()).toContainText("did you mean b_wt?");
  await ask("b_wt < -3.5");
  await expect(page.locator(".key-numbers")).toContainText(/Probability\s*0\.\d+/);

  await ask("-b_wt");
  await expect(figure(page, "histogram")).toBeVisible();
  expect(await violations(page)).toEqual([]);
  await page.getByLabel("Save as a variable called").fill("cost");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("heading", { name: "cost" })).toBeVisible();
  expect(await violations(page)).toEqual([]);
  await app.open("/fits/cars/table?variables=wt,cost");
  expect(await numberAt(page, "cost", "Mean")).toBe(-(await numberAt(page, "wt", "Mean")));

  await follow(page, "Questions");
  await ask("2 * b_wt");
  await page.getByLabel("Save as a variable called").fill("cost");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("alert")).toContainText("cost is already -b_wt");
  await page.getByRole("button", { name: "Replace it" }).click();
  await expect(page.getByRole("table", { name: "Saved questions" })).toContainText("2 * b_wt");

  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Remove" }).click();
  await expect(page.getByRole("heading", { name: "Saved questions" })).toHaveCount(0);
});
