// A newcomer's first five minutes.
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { figure, follow, numberAt, settled, test } from "./app";
import { editor, submit, write } from "./forms";

const program = `functions {
  real twice(real x) { return 2 * x; }
}
data {
  int N;
  real y[N]; // β is not ASCII, which must not shift the underline
}
parameters {
  real mu;
  real<lower=0> sigma;
}
model {
  y ~ normal(mu, sigma);
}
`;
const data = JSON.stringify({ N: 8, y: [1, 2, 3, 4, 5, 6, 7, 8] });

test("a dropped table and a formula give named coefficients", async ({ app, page }) => {
  await expect(page.getByRole("link", { name: "A linear model by formula" })).toBeVisible();
  await app.open("/new/formula");
  const table = readFileSync("examples/files/mtcars.csv", "utf8");
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "cars.csv"));
    return transfer;
  }, table);
  await page.locator(".drop").first().dispatchEvent("drop", { dataTransfer });

  const formula = page.getByLabel("Formula", { exact: true });
  await formula.fill("mpg ~ wieght");
  await submit(page);
  await expect(page.locator(".problem:visible").first()).toContainText("wieght");

  await formula.fill("mpg ~ .");
  await submit(page);
  await expect(page.locator("[data-verdict]")).toBeVisible();
  // Least squares gives -3.72 with a standard error of 1.89, and the default priors are weak.
  expect(Math.abs((await numberAt(page, "wt", "Median")) + 3.72)).toBeLessThan(0.5);
  expect(Math.abs((await numberAt(page, "wt", "MAD-SD")) - 1.89)).toBeLessThan(0.3);
  await expect(figure(page, "violin")).toContainText("qsec");
});

test("the editor underlines errors, loses nothing, calls functions and fits", async ({ app, page }) => {
  await app.open("/new/program");
  await write(page, program.replace("mu, sigma", "mu, sigam"));
  await expect(page.locator(".cm-lintRange-error")).toHaveText("sigam");
  await expect(page.locator(".editor-problems")).toContainText('did you mean "sigma"');

  await page.getByLabel("Or type the data").fill('{"N": 8}');
  await submit(page);
  await expect(page.getByRole("alert")).toContainText("program.stan:13");
  await page.reload();
  await expect(editor(page)).toContainText("sigam");
  await expect(page.getByLabel("Or type the data")).toHaveValue('{"N": 8}');

  await write(page, program);
  await expect(page.locator(".editor-problems")).toContainText("No errors");
  await submit(page);
  await expect(page.getByRole("alert")).toContainText(/\by\b/);

  await page.getByText("Call a function of the program").click();
  await page.getByLabel("Function", { exact: true }).fill("twice");
  await page.getByLabel("Arguments, by name").fill('{"x": 21}');
  await page.getByRole("button", { name: "Call" }).click();
  await expect(page.getByLabel("Value", { exact: true })).toHaveValue(/^42(\.0)?$/);

  await page.getByLabel("Or type the data").fill(data);
  await editor(page).press("Control+Enter");
  await expect(page.locator("[data-verdict]")).toBeVisible();
  expect(Math.abs((await numberAt(page, "mu", "Median")) - 4.5)).toBeLessThan(0.2);

  await follow(page, "Model and settings");
  await follow(page, "Open in the editor");
  await write(page, program.replace("normal(mu, sigma)", "normal(2 * mu, sigma)"));
  await submit(page);
  await expect(page.locator("[data-verdict]")).toBeVisible();
  expect(Math.abs((await numberAt(page, "mu", "Median")) - 2.25)).toBeLessThan(0.1);
});

test("a running fit shows progress, rejections and traces, and can be cancelled", async ({ app, page }) => {
  await app.open("/new/program");
  await write(
    page,
    `parameters { real s; }
transformed parameters { real<lower=-2> bounded = s; }
model { s ~ normal(0, 1); }`,
  );
  await page.getByText("Sampler settings").click();
  await page.getByLabel("Chains").fill("1");
  await page.getByLabel("Draws", { exact: true }).fill("100000000");
  await page.getByLabel("Thinning").fill("200");
  await submit(page);

  const bar = page.getByRole("progressbar", { name: "Chain 1" });
  const done = async () => Number(await bar.getAttribute("value"));
  const before = await done();
  await expect.poll(done).toBeGreaterThan(before);
  await expect(page.getByRole("table", { name: "Rejected proposals" })).toContainText("program.stan:2");
  await expect(figure(page, "trace")).toBeVisible();
  await expect(page.getByRole("columnheader", { name: "R-hat" })).toBeVisible();

  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByRole("heading", { name: "This fit was cancelled" })).toBeVisible();
});

test("two models are checked and compared, and outlive the server", async ({ app, page }) => {
  await app.runExample("workflow");
  await follow(page, "Compare them");
  expect(await numberAt(page, "student", "Difference")).toBe(0);
  expect(await numberAt(page, "normal", "Difference")).toBeLessThan(-4);
  await expect(page.getByRole("table", { name: "Known values" }).getByRole("row", { name: "normal" })).toContainText(
    "sigma",
  );
  await expect(page.locator(".diff ins").filter({ hasText: "y ~ student_t" })).toBeAttached();

  await follow(page, "student");
  await expect(figure(page, "violin")).toContainText("beta[6]");
  await follow(page, "Table");
  expect(await numberAt(page, "sigma", "R-hat")).toBeLessThan(1.01);
  expect(await numberAt(page, "sigma", "Tail ESS")).toBeGreaterThan(400);
  await follow(page, "Mixing");
  await page.getByLabel("Show warm-up").check();
  await expect(figure(page, "trace")).toContainText(/warm-up/i);
  await follow(page, "Recovery");
  await expect(figure(page, "recovery")).toContainText("nu");
  expect(Math.abs(await numberAt(page, "sigma", "z"))).toBeLessThan(2);
  await follow(page, "Predictive checks");
  await expect(figure(page, "coverage")).toContainText(/9\d(\.\d)?%/);

  await app.stop();
  await app.start();
  await follow(page, "normal");
  const sigma = await numberAt(page, "sigma", "Median");
  expect(sigma).toBeGreaterThan(2.4);

  await follow(page, "Model and settings");
  await page.getByLabel("Name", { exact: true }).fill("too thin");
  await page.getByRole("button", { name: "Rename" }).click();
  await page.waitForURL(/too%20thin~\w+$/);
  await follow(page, "Model and settings");
  await page.getByRole("button", { name: "Move to the bin" }).click();
  await follow(page, "The bin");
  await page.getByRole("button", { name: "Restore" }).click();
  await page.waitForURL(/too%20thin~\w+$/);
  await settled(page);
  expect(await numberAt(page, "sigma", "Median")).toBe(sigma);
});
