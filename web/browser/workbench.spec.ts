import { expect, type Locator, type Page } from "@playwright/test";
import { figure, follow, numberAt, settled, test } from "./app";

/** Drags across the first panel that can be brushed, between two shares of its width and height. */
async function drag(page: Page, plot: Locator, from: number, to: number): Promise<void> {
  const panel = plot.locator("[data-x-brush]").first();
  await panel.scrollIntoViewIfNeeded();
  const box = await panel.boundingBox();
  if (!box) throw new Error("The plot has no panel.");
  await page.mouse.move(box.x + from * box.width, box.y + from * box.height);
  await page.mouse.down();
  await page.mouse.move(box.x + to * box.width, box.y + to * box.height, { steps: 3 });
  await page.mouse.up();
}

test("centred eight schools is diagnosed from the pages alone", async ({ app, page }) => {
  await app.runExample("schools");
  await follow(page, "schools-centred");
  await expect(page.locator("[data-verdict]")).not.toHaveAttribute("data-verdict", "ok");
  const finding = page
    .locator(".findings li")
    .filter({ hasText: /diverg/i })
    .first();
  await expect(finding).toContainText("tau");
  await expect(finding).toContainText(/non-cent/i);

  await finding.getByRole("link", { name: "See it in a plot" }).click();
  await expect(page.locator("figure svg").first()).toContainText("tau");
  await page.goBack();
  await finding.getByRole("link", { name: /^Line/ }).click();
  await expect(page.locator(".cm-activeLine")).toContainText("theta ~ normal(mu, tau)");
  await page.goBack();

  await page
    .getByRole("button", { name: /^Rerun with/ })
    .first()
    .click();
  await expect(page.getByRole("table", { name: "Before and after" })).toBeVisible();
  expect(await numberAt(page, "Divergences", "Before")).toBeGreaterThan(0);

  await app.open("/fits/schools-noncentred");
  await expect(page.locator("[data-verdict]")).toHaveAttribute("data-verdict", "ok");
});

test("every plot of every group has a page", async ({ app, page }) => {
  await app.runExample("schools");
  await app.open("/fits/schools-centred/mixing?variables=tau,mu");
  for (const group of ["Estimates", "Mixing", "Sampler", "Explore"]) {
    await follow(page, group);
    const kinds = await page.getByRole("navigation", { name: "Plots" }).getByRole("link").allInnerTexts();
    expect(kinds.length).toBeGreaterThan(2);
    for (const [i, kind] of kinds.entries()) {
      if (i > 0) await Promise.all([page.waitForEvent("load"), page.keyboard.press("j")]);
      await expect(page.locator(".choices [aria-current]")).toHaveText(kind);
      await expect(page.locator("figure svg").first()).toHaveAttribute("aria-label", /\w/);
      await expect(page.getByRole("alert")).toHaveCount(0);
    }
  }
});

test("variables, chains, zoom and brush live in the URL", async ({ app, page }) => {
  await app.runExample("schools");
  await app.open("/fits/schools-centred");
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("m")]);
  const trace = figure(page, "trace");
  const panels = trace.locator("[data-variable]");

  await page.keyboard.press("/");
  await page.keyboard.type("tau");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveCount(1);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(panels).toHaveCount(1);
  const picker = page.getByRole("combobox", { name: "Variables" });
  await expect(picker).toBeFocused();
  await picker.fill("tau, theta[2:4]");
  await picker.press("Enter");
  await expect(panels).toHaveCount(4);
  await page.goBack();
  await expect(panels).toHaveCount(1);
  await expect(picker).toHaveValue("tau");

  // A slow answer to one field must not wipe what is being typed in the next.
  await page.route(
    /warmup=1/,
    (route) =>
      page
        .getByLabel("From iteration")
        .fill("-5")
        .then(() => route.continue()),
    { times: 1 },
  );
  await Promise.all([page.waitForResponse(/warmup=1/), page.getByLabel("Show warm-up").check()]);
  await settled(page);
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/variables=tau&warmup=1&from=-5$/);
  await app.open("/fits/schools-centred/mixing?variables=tau");

  await page.getByRole("group", { name: "Hide chains" }).getByLabel("2").check();
  await expect(page.getByRole("status")).toContainText("Chain 2 is hidden");
  await expect(trace.locator('[data-chain="2"]')).toHaveCount(0);
  await follow(page, "Show all chains");

  await panels.first().hover({ force: true });
  await expect(page.locator(".readout")).toContainText(/iteration\s+[45]\d\d/);
  await drag(page, trace, 0.4, 0.6);
  await expect(page).toHaveURL(/from=[34]\d\d&to=[56]\d\d/);
  await follow(page, "Zoom out");

  await app.open("/fits/schools-centred/plots/scatter?variables=mu,tau&transform=log:tau");
  const unmarked = await trace.innerHTML();
  await drag(page, figure(page, "scatter"), 0.4, 0.7);
  await expect(page.getByRole("status")).toContainText(/in mu and .* in log tau are marked/);
  await settled(page);
  expect(await trace.innerHTML()).not.toBe(unmarked);

  await app.open("/fits/schools-centred/table");
  await follow(page, "Bulk ESS");
  await expect(page.getByRole("rowheader").first()).toHaveText(/tau|lp__/);
  await page.getByLabel("MAD-SD").check();
  await expect(page.getByRole("columnheader", { name: "MAD-SD" })).toBeVisible();
  await expect(page).toHaveURL(/sort=ess_bulk/);
  await follow(page, "tau");
  await expect(page.getByRole("heading", { name: "tau", exact: true })).toBeVisible();
  await expect(figure(page, "autocorrelation")).toBeVisible();

  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Worst mixing");
});

test("CmdStan files are imported by upload, and their names stay text", async ({ app, page }) => {
  const chain = (shift: number) => ({
    name: `run-${shift}.csv`,
    mimeType: "text/csv",
    buffer: Buffer.from(
      ["lp__,<i>x", ...Array.from({ length: 200 }, (_, i) => `${-i % 7},${shift + Math.sin(i * i)}`), ""].join("\n"),
    ),
  });
  await app.open("/import");
  await page.getByLabel("Files").setInputFiles([chain(0), chain(5)]);
  await page.getByLabel("Name of the fit").fill("elsewhere");
  await page.getByRole("button", { name: "Import" }).click();
  await expect(page.locator("[data-verdict]")).toHaveAttribute("data-verdict", "failed");
  expect(await numberAt(page, "<i>x", "R-hat")).toBeGreaterThan(1.5);
  await expect(figure(page, "violin")).toContainText("<i>x");
});

test("a read-only server offers nothing to run or change", async ({ app, page }) => {
  await app.runExample("schools");
  await app.stop();
  await app.start("--read-only");
  await expect(page.getByRole("link", { name: "Stan program" })).toHaveCount(0);
  await follow(page, "schools-centred");
  await expect(figure(page, "violin")).toBeVisible();
  await expect(page.locator("[hx-post]")).toHaveCount(0);
  await follow(page, "Model and settings");
  await expect(page.locator("[hx-post]")).toHaveCount(0);
});
