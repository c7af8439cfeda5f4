import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { type App, download, follow, pin, test, violations } from "./app";

const names = ["<script>", "=1+1", "a_b%", "β₁"];

/** Imports four chains of evenly scattered draws of the awkward names. */
function importOddNames(app: App): void {
  const rows = Array.from({ length: 2000 }, (_, i) => [
    ...names.map((_, column) => Math.abs(Math.sin(1 + i * 7 + column) * 43758.5453) % 1),
    1 + Math.floor(i / 500),
  ]);
  const file = join(app.workspace, "draws.csv");
  writeFileSync(file, [[...names, ".chain"], ...rows].map((row) => `${row.join()}\n`).join(""));
  app.command("import", file, "--name", "odd");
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

test("a report carries the verdict of a calibration, and how it was run", async ({ app, page }) => {
  const [program, data] = [join(app.workspace, "model.stan"), join(app.workspace, "data.json")];
  const blocks = "data { int N; vector[N] y; } parameters { real<lower=0> s; }";
  writeFileSync(program, `${blocks} model { log(s) ~ normal(0, 1); y ~ normal(0, s); }`);
  writeFileSync(data, JSON.stringify({ N: 40, y: Array.from({ length: 40 }, (_, i) => Math.sin(i * i)) }));
  app.command("fit", program, "--data", data, "--name", "jacobian", "--seed", "1");
  await app.open("/fits/jacobian/calibration");
  await page.getByLabel("Simulations").fill("20");
  await page.getByLabel("Seed").fill("77");
  await page.getByRole("button", { name: "Calibrate" }).click();
  await expect(page.locator("[data-verdict]")).toContainText("Not calibrated");
  await follow(page, "Report");
  const report = await download(page, page.getByRole("link", { name: "Download the report" }), app.workspace);
  await page.goto(pathToFileURL(report).href);
  await expect(page.locator(".verdict.failed")).toContainText(/Not calibrated.*own prior, with seed 77/s);
  await expect(page.getByRole("img", { name: /^Simulation-based calibration/ })).toContainText("Not calibrated");
});
