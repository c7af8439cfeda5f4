// The main flow in a stock Firefox. Puppeteer drives it over WebDriver BiDi, since Playwright needs commands that it lacks.
import { rmSync } from "node:fs";
import { test as base, expect } from "@playwright/test";
import { launch, type Page } from "puppeteer-core";
import { onPath } from "./programs";
import { Server } from "./server";

class Firefox {
  constructor(
    readonly page: Page,
    private readonly origin: string,
  ) {}

  async open(path: string): Promise<void> {
    await this.page.goto(this.origin + path);
  }

  /** The text of each element that matches. While a page is loading there are none. */
  texts(selector: string): Promise<string[]> {
    return this.page.$$eval(selector, (all) => all.map((element) => element.textContent ?? "")).catch(() => []);
  }

  async shows(selector: string, text: string): Promise<void> {
    await expect.poll(async () => (await this.texts(selector)).join(" "), selector).toContain(text);
  }

  async follow(name: string): Promise<void> {
    await Promise.all([this.page.waitForNavigation(), this.page.locator(`::-p-xpath(//a[.="${name}"])`).click()]);
  }

  async replace(selector: string, text: string): Promise<void> {
    await this.page.locator(selector).click();
    await this.page.keyboard.down("Control");
    await this.page.keyboard.press("a");
    await this.page.keyboard.up("Control");
    await this.page.keyboard.type(text);
  }

  async fit(name: string): Promise<void> {
    await this.replace("[name=name]", name);
    await this.page.locator('::-p-xpath(//button[.="Keep and open"])').click();
    await this.shows("[data-verdict=ok]", "trusted");
  }

  /** Expects a number near the reference in the first element that matches. */
  async near(selector: string, reference: number, tolerance: number): Promise<void> {
    const distance = async () => Math.abs(Number((await this.texts(selector))[0]?.replace("−", "-")) - reference);
    await expect.poll(distance, selector).toBeLessThan(tolerance);
  }
}

const test = base.extend<{ firefox: Firefox }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  firefox: async ({}, use) => {
    const server = new Server();
    await server.start();
    const browser = await launch({ browser: "firefox", executablePath: onPath("firefox-esr", "firefox") });
    const page = await browser.newPage();
    const faults: unknown[] = [];
    page.on("pageerror", (error) => faults.push(error));
    await page.setViewport({ width: 1280, height: 900 });
    await page.goto(server.entry.href);
    await use(new Firefox(page, server.entry.origin));
    await browser.close();
    await server.stop();
    rmSync(server.workspace, { recursive: true });
    expect(faults).toEqual([]);
  },
});

const medianOf = (name: string) => `::-p-xpath(//tr[th[normalize-space()="${name}"]]/td[1])`;

test("Firefox: a table is fitted, checked, predicted from, compared and reported", async ({ firefox }) => {
  const { page } = firefox;
  for (const [name, formula] of Object.entries({ weight: "mpg ~ wt ", power: "mpg ~ wt + hp " })) {
    await firefox.open("/new/formula");
    await (await page.$("input[type=file]"))?.uploadFile("examples/files/mtcars.csv");
    await firefox.shows("main", "mtcars.csv: 32 rows");
    await firefox.replace("[name=formula]", formula);
    await firefox.shows("#outline", "(Intercept)");
    await firefox.fit(name);
  }
  // The references are those of least squares.
  await firefox.near(medianOf("wt"), -3.88, 0.15);
  await firefox.shows("figure[data-kind=violin] svg", "hp");
  await firefox.follow("Mixing");
  await firefox.shows("figure[data-kind=trace] svg", "sigma");

  await firefox.open("/fits/weight");
  await firefox.follow("Predict");
  await firefox.replace(".controls input[name$=wt]", "2\n");
  await firefox.near(".key-numbers dd", 26.6, 0.2);

  await firefox.open("/compare?fits=weight&fits=power");
  await expect.poll(async () => (await firefox.texts("tbody th")).slice(0, 2)).toEqual(["power", "weight"]);

  await firefox.open("/fits/power/report");
  await firefox.replace("[name=notes]", "Power matters too.");
  await firefox.follow("Table");
  await firefox.follow("Report");
  await expect.poll(() => page.$eval("textarea[name=notes]", (notes) => notes.value)).toBe("Power matters too.");
});

test("Firefox: a program is typed, corrected and fitted", async ({ firefox }) => {
  await firefox.open("/new/program");
  await firefox.replace(".cm-content", "parameters { real mu; } model { nu ~ normal(3, 1); }");
  await firefox.shows(".cm-lintRange-error", "nu");
  await firefox.replace(".cm-content", "parameters { real mu; } model { mu ~ normal(3, 1); }");
  await firefox.shows(".editor-problems", "No errors");
  await firefox.fit("typed");
  await firefox.near(medianOf("mu"), 3, 0.15);
});
