// Visits every page that the navigation leads to, so that a new page is covered by being listed.
import { expect, type Page } from "@playwright/test";
import { follow, test, violations } from "./app";

const listedPaths = (page: Page): Promise<string[]> =>
  page.locator(".masthead nav a, .contents a").evaluateAll((links) => links.map((a) => a.getAttribute("href") ?? ""));

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 768],
] as const) {
  test(`every page is accessible and fits the window: ${colorScheme}, ${width} pixels`, async ({ app, page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 1024 });
    expect.soft(await violations(page), "the empty workspace").toEqual([]);
    await app.runExample("schools");
    await app.open("/fits/schools-centred");
    const others = ["/examples/schools", "/bin", "/compare?fits=schools-centred&fits=schools-noncentred", "/absent"];
    for (const path of [...(await listedPaths(page)), ...others]) {
      await app.open(path);
      expect.soft(await violations(page), path).toEqual([]);
      expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(width);
    }
  });
}

test("the keyboard can skip the menu and leave the editor", async ({ app, page }) => {
  await app.open("/");
  await follow(page, "Stan program");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  await expect(page.locator(".cm-content")).toBeFocused();
  await page.keyboard.type("for");
  await expect(page.locator(".tok-keyword")).toHaveText("for");
  await page.keyboard.press("Tab");
  await expect(page.locator(".cm-content")).not.toBeFocused();
});
