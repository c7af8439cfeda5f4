// A page shows, links to and downloads what its fields say.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { download, figure, follow, settled, test } from "./app";

const picker = (page: Page) => page.getByRole("combobox", { name: /^Variables?$/ });

test("the worst variables are those that the verdict checks", async ({ app, page }) => {
  const rows = Array.from({ length: 600 }, (_, i) => `${Math.sin(i * i) + Math.sin(i % 200)},${i % 7},g${i % 200}\n`);
  const file = join(app.workspace, "groups.csv");
  writeFileSync(file, `y,body mass,g\n${rows.join("")}`);
  const settings = ["--name", "g", "--seed", "1", "--warmup", "150", "--draws", "40"];
  app.command("fit", file, "--formula", "y ~ `body mass` + (1 | g)", ...settings);

  await app.open("/fits/g");
  const checked = 205; // 200 groups, their sd, two coefficients, sigma and lp__
  const largest = await page.locator(".key-numbers dd").first().innerText();

  await app.open("/fits/g/mixing?variables=sigma");
  await follow(page, "Worst R-hat");
  await expect(figure(page, "rhat")).toContainText(`of ${checked} variables above 1.01`);
  await expect(figure(page, "rhat")).toHaveAttribute("aria-label", new RegExp(`1.01. \\S+ has ${largest};`));
  await follow(page, "Worst ESS");
  await expect(figure(page, "ess")).toContainText(`of ${checked} variables`);
  await follow(page, "Traces");
  await expect(picker(page)).toHaveValue("sigma");
  await follow(page, "Worst mixing");
  await expect(figure(page, "trace").locator("[data-variable]").first()).toContainText(`R-hat ${largest}`);

  await app.open("/fits/g/table?variables=sigma");
  await follow(page, "R-hat");
  await follow(page, "Sort all that the verdict checks");
  await expect(page.getByRole("row").nth(1)).toContainText(largest);
  await expect(page.getByText("Page 1 of 3")).toBeVisible();

  await app.open("/fits/g/table");
  const latex = await download(page, page.getByRole("link", { name: "LaTeX" }), app.workspace);
  expect(readFileSync(latex, "utf8")).toContain("\nbody mass &");
});

test("a download is what the screen shows, and what was just typed", async ({ app, page }) => {
  const saved = (name: string) => download(page, page.getByRole("link", { name, exact: true }), app.workspace);
  await app.runExample("schools");
  for (const query of ["", "?hide=2&sort=sd&order=descending&columns=mad&columns=ess_tail"]) {
    await app.open(`/fits/schools-centred/table${query}`);
    const screen = (await page.getByRole("row").allInnerTexts()).map((row) =>
      row.split("\t").map((cell) =>
        cell
          .replaceAll("−", "-")
          .replace(/[↑↓▲▼]/, "")
          .trim(),
      ),
    );
    expect(readFileSync(await saved("CSV"), "utf8")).toBe(`${screen.join("\n")}\n`);
  }
  expect(readFileSync(await saved("LaTeX"), "utf8")).toContain("From 3 of 4 chains.");

  await app.open("/fits/schools-centred/plots/intervals/customise");
  await page.getByLabel("Title").pressSequentially("Just typed");
  const svg = await saved("SVG");
  expect(readFileSync(svg, "utf8")).toContain(">Just typed</text>");
  expect(basename(svg)).toBe("schools-centred intervals.svg");
});

test("the fields keep what was chosen", async ({ app, page }) => {
  await app.runExample("schools");
  await app.open("/fits/schools-centred/mixing?variables=tau");
  await picker(page).click();
  await page.getByRole("option", { name: "mu" }).click();
  await expect(figure(page, "trace").locator("[data-variable]")).toHaveCount(2);
  await expect(picker(page)).toHaveValue("tau, mu");
  await page.keyboard.press("Escape");
  await expect(picker(page)).not.toBeFocused();

  await picker(page).fill("tau");
  await page.getByRole("link", { name: "Estimates" }).click();
  await expect(page).toHaveURL(/estimates\?variables=tau$/);

  const chain = page.getByRole("group", { name: "Hide chains" }).getByLabel("2");
  const transform = page.getByRole("textbox", { name: "Transform" }).first();
  const enter = async (text: string) => {
    await transform.fill(text);
    await Promise.all([page.waitForResponse(/variables=tau/), transform.press("Enter")]);
    await settled(page);
  };
  await chain.check();
  await expect(page.getByText("Chain 2 is hidden")).toBeVisible();
  for (const mistyped of ["log tau", "lgo:tau", "log:tua"]) {
    await enter(mistyped);
    await expect(page.getByRole("alert")).toBeVisible();
    await expect(chain).toBeChecked();
  }
  await enter("log:tau");
  await follow(page, "One variable");
  await expect(chain).toBeChecked();
  await expect(figure(page, "trace")).toContainText("log(tau)");
  await enter("");
  await expect(figure(page, "trace")).not.toContainText("log(tau)");

  for (const path of ["mixing", "variable"]) {
    await app.open(`/fits/schools-centred/${path}?warmup=1&from=-500&to=-100`);
    await page.getByLabel("Show warm-up").uncheck();
    await expect(page.getByText("Only some iterations")).toHaveCount(0);
    await expect(figure(page, "trace")).toBeVisible();
  }

  await app.open("/fits/schools-centred/mixing?hide=9");
  await expect(page.getByRole("alert")).toContainText("no chain 9");
  await expect(page.getByText("is hidden")).toHaveCount(0);
  await follow(page, "reset this view");
  await expect(figure(page, "trace")).toBeVisible();

  await app.open("/fits/schools-centred/mixing?brush=0:2::tau");
  await expect(page.getByText("are marked")).toBeVisible();
  await follow(page, "Ranks");
  await expect(page.getByText("are marked")).toHaveCount(0);
});

test.describe("on a touch screen", () => {
  test.use({ hasTouch: true });

  test("a finger zooms a trace, whose R-hat stays", async ({ app, page, context }) => {
    await app.runExample("schools");
    await app.open("/fits/schools-centred/mixing?variables=tau");
    const rhat = figure(page, "trace").locator("text").filter({ hasText: "R-hat" });
    const whole = await rhat.textContent();
    const box = await figure(page, "trace").boundingBox();
    if (!box || !whole) throw new Error("There is no trace.");
    const screen = await context.newCDPSession(page);
    const at = (share: number) => [{ x: box.x + share * box.width, y: box.y + box.height / 2 }];
    await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: at(0.4) });
    for (const share of [0.43, 0.46, 0.5]) {
      await screen.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: at(share) });
    }
    await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await expect(page.getByText("Only some iterations")).toBeVisible();
    await expect(rhat).toHaveText(whole);
  });
});
