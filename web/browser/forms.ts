// Steps that the tests of the forms share.
import { expect, type Page } from "@playwright/test";
import { settled } from "./app";

export const editor = (page: Page) => page.locator(".cm-content");

export async function write(page: Page, program: string): Promise<void> {
  await editor(page).press("ControlOrMeta+a");
  await page.keyboard.press("Delete");
  await page.keyboard.insertText(program);
}

export const submit = (page: Page) => page.getByRole("button", { name: "Keep and open" }).click();

/** Waits for all of the editor's answer to the last edit. On a busy machine any model may be slow, and need asking. */
export async function fitted(page: Page): Promise<void> {
  const idle = page.locator("[data-live][aria-busy=false]");
  await idle.waitFor();
  const ask = page.getByRole("button", { name: "Fit now" });
  if (await ask.isVisible()) await ask.click();
  await expect(idle.locator("[data-state=fitted]")).toBeVisible();
}

/** Submits the form, and waits for the fit to end. */
export async function fit(page: Page): Promise<void> {
  await submit(page);
  await expect(page.locator("[data-verdict]")).toBeVisible();
}

export async function choose(page: Page, label: string, name: string, text: string): Promise<void> {
  await page
    .getByLabel(label, { exact: true })
    .setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
}

export async function keyNumbers(page: Page, label: string): Promise<number[]> {
  await settled(page);
  const text = await page.locator(".key-numbers div").filter({ hasText: label }).locator("dd").innerText();
  return text.replaceAll("−", "-").split(" to ").map(Number);
}

export const csv = (header: string, rows: number, row: (i: number) => unknown[]): string =>
  [header, ...Array.from({ length: rows }, (_, i) => row(i).join(",")), ""].join("\n");

/** Noise with a standard deviation of 0.7, the same on every run. */
export const noise = (i: number): number => Math.sin(i * i + 1);

/** Fits a formula through its form. */
export async function fitFormula(page: Page, table: string, formula: string, family = "gaussian"): Promise<void> {
  await choose(page, "Table", "table.csv", table);
  await expect(page.getByRole("table", { name: "Columns" })).toBeVisible();
  await page.getByLabel("Formula", { exact: true }).fill(formula);
  await page.getByLabel("Family").selectOption(family);
  await fit(page);
}
