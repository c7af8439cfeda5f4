// Gives each test a server of its own on an empty workspace, and a page that is signed in to it.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import axe from "axe-core";
import { Server } from "./server";

export class App extends Server {
  constructor(private readonly page: Page) {
    super();
  }

  /** Starts the server, and follows the link that it prints. */
  override async start(...flags: string[]): Promise<void> {
    await super.start(...flags);
    await this.page.goto(this.entry.href);
  }

  async open(path: string): Promise<void> {
    await this.page.goto(this.entry.origin + path);
    await settled(this.page);
  }

  /** Runs an example and waits for the verdicts on its fits. */
  async runExample(name: string): Promise<void> {
    await this.open(`/examples/${name}`);
    await this.page.getByRole("button", { name: "Run this example" }).click();
    await this.page.waitForURL(/fits=/);
    await expect(this.page.locator(".result [hx-get]")).toHaveCount(0, { timeout: 90_000 });
  }
}

/** Waits for the parts of a page that load after it. */
export async function settled(page: Page): Promise<void> {
  await page.waitForLoadState();
  await expect(page.locator("[data-waiting], .htmx-request")).toHaveCount(0);
}

export async function follow(page: Page, name: string): Promise<void> {
  const link = page.getByRole("link", { name, exact: true }).first();
  await Promise.all([page.waitForEvent("load"), link.click()]);
  await settled(page);
}

export async function download(page: Page, link: Locator, folder: string): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), link.click()]);
  const path = join(folder, file.suggestedFilename());
  await file.saveAs(path);
  return path;
}

export async function pin(page: Page): Promise<void> {
  await page.getByRole("button", { name: "Pin", exact: true }).first().click();
  await expect(page.getByText("Pinned to")).toBeVisible();
}

/** What axe-core finds serious on a page. */
export async function violations(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const results = await page.evaluate(() =>
    // A plot is one image with a text alternative; checking its thousands of marks only takes time.
    (window as unknown as { axe: typeof axe }).axe.run({ exclude: "svg.plot *" }, { resultTypes: ["violations"] }),
  );
  return results.violations
    .filter((v) => v.impact === "serious" || v.impact === "critical")
    .map((v) => `${v.id}: ${v.nodes.map((node) => node.html.slice(0, 120)).join(" ")}`);
}

export const figure = (page: Page, kind: string): Locator => page.locator(`figure[data-kind="${kind}"] svg`);

/** The number in a table, by the names of its row and column. */
export async function numberAt(page: Page, row: string, column: string): Promise<number> {
  const name = page.getByRole("rowheader", { name: row, exact: true });
  const heading = page.getByRole("columnheader", { name: column });
  const table = page.getByRole("table").filter({ has: name }).filter({ has: heading }).first();
  await table.waitFor();
  const columns = await table.getByRole("columnheader").allInnerTexts();
  const cells = await table.getByRole("row").filter({ has: name }).locator("th, td").allInnerTexts();
  const text = cells[columns.findIndex((label) => label.startsWith(column))] ?? "missing";
  return Number(text.replaceAll("−", "-").replaceAll(",", ""));
}

export const test = base.extend<{ app: App }>({
  app: async ({ page }, use) => {
    // A script error or a breach of the content security policy fails any test.
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    const app = new App(page);
    await app.start();
    await use(app);
    await app.stop();
    rmSync(app.workspace, { recursive: true });
    expect(faults).toEqual([]);
  },
});
