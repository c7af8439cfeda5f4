// Visits every page that the navigation leads to, so that a new page is covered by being listed.
import { expect, type Page } from "@playwright/test";
import { test, violations } from "./app";

const listedPaths = (page: Page): Promise<string[]> =>
  page.locator(".masthead nav a, .contents a").evaluateAll((links) => links.map((a) => a.getAttribute("href") ?? ""));

for (const [colorScheme, width, example, fit, rival] of [
  ["light", 1280, "schools", "schools-centred", "schools-noncentred"],
  ["dark", 768, "cars", "cars", "cars-weight"],
] as const) {
  test(`every page is accessible and fits the window: ${colorScheme}, ${width} pixels`, async ({ app, page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 1024 });
    expect.soft(await violations(page), "the empty workspace").toEqual([]);
    await app.runExample(example);
    await app.open(`/fits/${fit}`);
    const others = [
      "/examples/schools",
      "/bin",
      `/new/program?from=${fit}`,
      `/compare?fits=${fit}&fits=${rival}`,
      "/absent",
    ];
    for (const path of [...(await listedPaths(page)), ...others]) {
      await app.open(path);
      expect.soft(await violations(page), path).toEqual([]);
      expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(width);
    }
  });
}

test("the keyboard can skip the menu and leave the editor", async ({ app, page }) => {
  await app.open("/new/program");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  for (let past = 0; past <= 2; past++) await page.keyboard.press("Tab"); // the two ways to write a model
  await expect(page.locator(".cm-content")).toBeFocused();
  await page.keyboard.type("for");
  await expect(page.locator(".tok-keyword")).toHaveText("for");
  await page.keyboard.press("Tab");
  await expect(page.locator(".cm-content")).not.toBeFocused();
});
