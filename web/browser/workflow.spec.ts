// From simulated data to the comparison of a right and a wrong model, by the pages alone.
import { expect, type Page } from "@playwright/test";
import { figure, follow, numberAt, settled, test } from "./app";

const simulator = `functions {
  vector noisy_line_rng(vector x, real slope, real nu, real sigma) {
    return to_vector(student_t_rng(nu, slope * x, sigma));
  }
}`;

const regression = (family: string, tails: string): string => `data { int N; vector[N] x; vector[N] y; }
parameters { real slope; real<lower=0> sigma; ${tails && "real<lower=1> nu;"} }
model {
  slope ~ normal(0, 5);
  sigma ~ exponential(0.2);
  ${tails && "nu ~ gamma(2, 0.1);"}
  y ~ ${family}(${tails} slope * x, sigma);
}
generated quantities {
  array[N] real y_sim = ${family}_rng(${tails} slope * x, sigma);
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = ${family}_lpdf(y[n] | ${tails} slope * x[n], sigma);
}`;

async function write(page: Page, program: string): Promise<void> {
  await page.locator(".cm-content").click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText(program);
}

async function fit(page: Page, name: string, program: string): Promise<void> {
  await write(page, program);
  await page.getByLabel("Name of the fit").fill(name);
  await page.getByRole("button", { name: "Keep and open" }).click();
  await expect(page.locator("[data-verdict=ok]")).toBeVisible();
}

test("simulate, recover, check and compare", async ({ app, page }) => {
  const x = Array.from({ length: 400 }, (_, i) => Math.sin(i));
  await app.open("/new/program");
  await write(page, simulator);
  await page.getByLabel("Or type the data").fill(JSON.stringify({ N: x.length, x }));
  for (const section of ["Known and initial values", "Simulate the data"]) await page.getByText(section).click();
  await page
    .locator("details", { has: page.getByLabel("Seed") })
    .locator("summary")
    .click();
  await page.getByLabel("Seed").fill("1");
  await page.getByLabel("Known values", { exact: true }).fill('{"slope": 1.5, "nu": 3, "sigma": 2}');
  await page.getByLabel("By the function").fill("noisy_line_rng");
  await page.getByRole("button", { name: "Simulate" }).click();
  await expect(figure(page, "simulated")).toBeVisible();

  await fit(page, "normal", regression("normal", ""));
  await follow(page, "Recovery");
  expect(await numberAt(page, "sigma", "z")).toBeGreaterThan(4);
  await follow(page, "Coverage");
  await expect(figure(page, "coverage-curve")).toContainText(/too wide|wrong shape/);

  await app.open("/new/program?from=normal");
  await fit(page, "student", regression("student_t", "nu,"));
  await follow(page, "Recovery");
  expect(Math.abs(await numberAt(page, "sigma", "z"))).toBeLessThan(3);
  await follow(page, "Prior");
  await expect(figure(page, "sensitivity")).toBeVisible();
  expect(await numberAt(page, "slope", "To the prior")).toBeLessThan(0.05);

  await follow(page, "Cross-validation");
  await page.getByLabel("Folds").fill("3");
  await page.getByRole("button", { name: "Cross-validate" }).click();
  await expect(figure(page, "held-out")).toContainText("400 held-out rows");
  await page.getByLabel("Folds").fill("");
  await page.getByLabel("Leave out the future instead").check();
  await page.getByLabel("Rows per refit").fill("100");
  await page.getByRole("button", { name: "Cross-validate" }).click();
  await expect(figure(page, "forecast")).toContainText("20 rows ahead");

  await follow(page, "Calibration");
  await page.getByLabel("Simulations").fill("100000");
  await page.getByRole("button", { name: "Calibrate" }).click();
  await expect(page.getByRole("progressbar")).toBeVisible();
  await page.reload();
  await expect(page.getByText(/\d+ of 100000 simulations/)).toBeVisible();
  await page.getByRole("button", { name: "Cancel" }).click();
  await page.getByLabel("Simulations").fill("40");
  await page.getByLabel("Seed").fill("1");
  await page.getByRole("button", { name: "Calibrate" }).click();
  await expect(page.locator("[data-verdict=ok]")).toContainText("Calibrated");
  await expect(figure(page, "calibration")).toBeVisible();

  await follow(page, "Simulate");
  await page.getByLabel("True values").fill('{"slope": -7}');
  await page.getByRole("button", { name: "Simulate" }).click();
  await page.getByRole("button", { name: "Fit these data" }).click();
  await page.waitForURL(/student-simulated~\w+\/recovery/);
  await expect(figure(page, "recovery")).toBeVisible();
  await settled(page);
  expect(await numberAt(page, "slope", "Known")).toBe(-7);

  await app.open("/compare?fits=normal&fits=student");
  await expect(page.getByText(/^normal (may )?predicts? worse than student/)).toBeVisible();
});
