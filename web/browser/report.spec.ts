import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, type Locator, type Page } from "@playwright/test";
import { type App, follow, test, violations } from "./app";

const names = ["<script>", "=1+1", "a_b%", "β₁"];

/** Imports four chains of evenly scattered draws of the awkward names. */
function importOddNames(app: App): void {
  const rows = Array.from({ length: 2000 }, (_, i) => [
    ...names.map((_, column) => Math.abs(Math.sin(1 + i * 7 + column) * 43758.5453) % 1),
    1 + Math.floor(i / 500),
  ]);
  const file = join(app.workspace, "draws.csv");
  writeFileSync(file, [[...names, ".chain"], ...rows].map((row) => `${row.join()}\n`).join(""));
  execFileSync(process.env.MIXWELL ?? "", ["--workspace", app.workspace, "import", file, "--name", "odd"]);
}

async function download(page: Page, link: Locator, folder: string): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), link.click()]);
  const path = join(folder, file.suggestedFilename());
  await file.saveAs(path);
  return path;
}

async function pin(page: Page): Promise<void> {
  await page.getByRole("button", { name: "Pin", exact: true }).first().click();
  await expect(page.getByText("Pinned to")).toBeVisible();
}

test("pins are arranged, presented, and reach a report that opens offline", async ({ app, page, browser }) => {
  importOddNames(app);
  await app.open("/fits/odd/table");
  await pin(page);
  await app.open("/fits/odd/plots/ridges?level=0.8");
  await pin(page);

  await follow(page, "Report");
  await page.getByLabel("Your notes").fill("We *trust* <b>this</b>.");
  await page.getByLabel("Caption 2").fill("Four flat posteriors");
  await page.getByRole("button", { name: "Move up" }).nth(1).click();
  await expect(page.getByLabel("Caption 1")).toHaveValue("Four flat posteriors");
  expect(await violations(page)).toEqual([]);
  const report = await download(page, page.getByRole("link", { name: "Download the report" }), app.workspace);

  await follow(page, "Present");
  await expect(page.getByRole("img", { name: /^Posterior ridges/ })).toBeInViewport({ ratio: 1 });
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("ArrowRight")]);
  await expect(page.getByRole("table")).toContainText("a_b%");
  expect(await violations(page)).toEqual([]);
  await page.keyboard.press("Escape");
  await expect(page).toHaveURL(/\/report$/);

  await app.stop();
  expect(statSync(report).size).toBeLessThan(2_000_000);
  const reader = await browser.newPage({ offline: true });
  const requests: string[] = [];
  reader.on("request", (request) => requests.push(request.url()));
  await reader.goto(pathToFileURL(report).href);
  const ridges = reader.getByRole("img", { name: /^Posterior ridges/ });
  await expect(ridges).toContainText("80% interval");
  await expect(reader.getByRole("img", { name: /^Traces/ })).toBeVisible();
  await expect(reader.getByText("We trust <b>this</b>.")).toBeVisible();
  for (const name of names) {
    await expect(reader.getByRole("rowheader", { name, exact: true })).toBeVisible();
    await expect(ridges.locator("text").filter({ hasText: name })).toBeVisible();
  }
  await expect(reader.locator("script")).toHaveCount(0);
  expect(requests).toEqual([pathToFileURL(report).href]);
  expect(await violations(reader)).toEqual([]);
  await reader.close();
});

test("figures and tables download as they are customised", async ({ app, page, context }) => {
  importOddNames(app);
  const saved = async (name: string) =>
    readFileSync(await download(page, page.getByRole("link", { name, exact: true }), app.workspace), "utf8");

  await app.open("/fits/odd/plots/intervals");
  await follow(page, "Customise");
  await page.getByLabel("Names, one per line").fill("a_b%=Share γ");
  await page.getByLabel("Width in pixels").fill("336");
  await page.getByLabel("Width in pixels").press("Enter");
  await expect(page.locator("svg.plot")).toHaveAttribute("width", "336");
  await expect(page.locator("svg.plot")).toContainText("Share γ");
  expect(await violations(page)).toEqual([]);
  expect(await saved("SVG")).toContain(">Share γ</text>");
  expect(await saved("PDF")).toContain("/MediaBox [0 0 252.00 ");
  expect(await saved("PNG")).toContain("PNG");
  expect(await saved("CSV")).toContain("\n'=1+1,");

  await app.open("/fits/odd/table");
  expect(await saved("LaTeX")).toContain(String.raw`a\_b\% & $0.`);
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy as Markdown" }).click();
  await expect(page.getByText("(copied)")).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain("| &lt;script> | 0.");
});
