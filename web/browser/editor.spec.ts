// The editor and the pages around it lose no input, and keep known values with their data.
import { expect, type Page } from "@playwright/test";
import { figure, follow, numberAt, settled, test } from "./app";
import { choose, editor, fit, submit, write } from "./forms";

const normal = `data { int N; vector[N] y; }
parameters { real mu; real<lower=0> sigma; }
model {
  mu ~ normal(0, 100);
  sigma ~ exponential(0.1);
  y ~ normal(mu, sigma);
}`;
const around = (centre: number): string => ["y", ...[-2, -1, -1, 0, 0, 0, 1, 1, 2].map((d) => centre + d)].join("\n");

const known = (page: Page) => page.getByLabel("Known values", { exact: true });

async function editAgain(page: Page): Promise<void> {
  await follow(page, "Model and settings");
  await follow(page, "Open in the editor");
}

test("every input carries over to an edit, which follows its fit through a rename", async ({ app, page }) => {
  await app.open("/new/program");
  await write(page, normal.replace("model {", 'model { if (mu < 40) reject("too low");'));
  await page.getByLabel("Or type the data").fill(around(50));
  await page.getByText("Known and initial values").click();
  await page.getByLabel("Initial values").fill('{"mu": 50}');
  await page.getByText("Sampler settings").click();
  await page.getByLabel("Seed").fill("12");
  await fit(page);
  await expect(page.getByRole("heading", { name: "y-normal" })).toBeVisible();
  await expect(page.locator(".fit-head code")).toHaveText("y ~ normal(mu, sigma)");

  await follow(page, "Model and settings");
  await expect(page.getByRole("group", { name: "Initial values" })).toHaveText('{"mu": 50}');
  await follow(page, "Open in the editor");
  await expect(page.getByLabel("Initial values")).toHaveValue('{"mu": 50}');
  await expect(page.getByLabel("Seed")).toHaveValue("12");
  await editor(page).press("ControlOrMeta+End");
  await page.keyboard.insertText("\n// my edit");
  await choose(page, "Data file", "later.csv", around(60));
  await expect(page.getByText("The data are those of later.csv")).toBeVisible();

  app.command("rename", "y-normal", "first");
  await page.reload();
  await expect(page.getByRole("link", { name: "first" })).toBeVisible();
  await expect(editor(page)).toContainText("my edit");
  await app.open("/fits/first");
  await editAgain(page);
  await expect(editor(page)).toContainText("my edit");
  await expect(page.getByText("The data are those of later.csv")).toBeVisible();
  await fit(page);
  expect(Math.abs((await numberAt(page, "mu", "Median")) - 60)).toBeLessThan(0.2);
});

test("two tabs keep a draft each", async ({ app, page, context }) => {
  await app.open("/new/program");
  await write(page, "// first tab");
  const other = await context.newPage();
  await other.goto(page.url());
  await expect(editor(other)).toHaveText("// first tab");
  await write(other, "// second tab");
  await other.getByLabel("Name of the fit").fill("second");
  await page.reload();
  await expect(editor(page)).toHaveText("// first tab");
  await expect(page.getByLabel("Name of the fit")).toHaveValue("");
  await page.getByRole("button", { name: "Start afresh" }).click();
  await expect(editor(page)).not.toContainText("tab");
  await other.reload();
  await expect(editor(other)).toHaveText("// second tab");
});

test("simulated truth stays with the simulated data, and can be corrected and removed", async ({ app, page }) => {
  const simulate = async (): Promise<void> => {
    await app.open("/new/program");
    await write(page, normal);
    await page.getByLabel("Or type the data").fill('{"N": 50}');
    for (const section of ["Known and initial values", "Simulate the data"]) await page.getByText(section).click();
    await known(page).fill('{"mu": 5, "sigma": 1}');
    await page.getByRole("button", { name: "Simulate" }).click();
    await expect(figure(page, "simulated")).toBeVisible();
    await page.reload();
    await expect(page.getByLabel("Or type the data")).toHaveValue(/"y"/);
  };
  await simulate();
  await choose(page, "Data file", "real.csv", around(20));
  await fit(page);
  await follow(page, "Recovery");
  await expect(page.getByRole("heading", { name: "No known values" })).toBeVisible();

  await simulate();
  await fit(page);
  await follow(page, "Recovery");
  expect(await numberAt(page, "mu", "Known")).toBe(5);
  await page.getByText("Edit or remove the known values").click();
  await known(page).fill('{"mu": 5, "sigam": 1}');
  await page.getByRole("button", { name: "Check the recovery" }).click();
  await expect(page.getByText('no variable "sigam". Did you mean "sigma"?')).toBeVisible();
  await expect(known(page)).toBeVisible();
  await expect(known(page)).toHaveValue('{"mu": 5, "sigam": 1}');
  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Remove the known values" }).click();
  await expect(page.getByRole("heading", { name: "No known values" })).toBeVisible();
});

test("the data that a simulation shows are those that are fitted", async ({ app, page }) => {
  await app.open("/new/program");
  await write(page, normal);
  await page.getByLabel("Or type the data").fill(around(0));
  await fit(page);
  await follow(page, "Simulate");
  await page.getByLabel("True values", { exact: true }).fill('{"mu": -7, "sigma": 0.1}');
  await page.getByRole("button", { name: "Simulate" }).click();
  await expect(figure(page, "simulated")).toBeVisible();
  await page.getByLabel("True values", { exact: true }).fill('{"mu": 30, "sigma": 0.1}');
  await page.getByRole("button", { name: "Fit these data" }).click();
  await expect(figure(page, "recovery")).toBeVisible();
  expect(Math.abs((await numberAt(page, "mu", "Mean")) + 7)).toBeLessThan(0.5);
});

test("the checks of a program without y_rep and log_lik add them", async ({ app, page }) => {
  await app.open("/new/program");
  await write(page, normal);
  await page.getByLabel("Or type the data").fill(around(0));
  await page.getByText("Sampler settings").click();
  await page.getByLabel("Chains").fill("0");
  await submit(page);
  await expect(page.getByRole("alert")).toContainText("chains is 0");
  await page.getByLabel("Chains").fill("4");
  await fit(page);
  for (const [link, lacking] of Object.entries({
    "Predictive checks": "y_rep",
    Coverage: "y_rep",
    "Cross-validation": "log_lik",
  })) {
    await follow(page, link);
    await expect(page.getByRole("heading", { name: `The program has no ${lacking}` })).toBeVisible();
  }
  await follow(page, "Add the lines and fit again");
  await expect(editor(page)).toContainText(/y_rep\[\w+\] = normal_rng\(mu, sigma\);/);
  await fit(page);
  await follow(page, "Coverage");
  await expect(figure(page, "coverage-curve")).toBeVisible();
  await follow(page, "Cross-validation");
  await settled(page);
  await expect(figure(page, "pareto-k")).toBeVisible();
});
