// What is typed outlives leaving the page, an older tab, a rename and a stopped server.
import { readFileSync } from "node:fs";
import { expect, type Page } from "@playwright/test";
import { download, follow, pin, test } from "./app";

const notes = (page: Page) => page.getByLabel("Your notes");

async function secondTab(page: Page): Promise<Page> {
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  return tab;
}

test("notes are saved as they are typed, and an older tab overwrites nothing", async ({ app, page }) => {
  await app.runExample("cars");
  for (const path of ["table", "plots/intervals"]) {
    await app.open(`/fits/cars/${path}`);
    await pin(page);
  }
  await follow(page, "Report");
  await notes(page).fill("First thoughts");
  await follow(page, "Table");
  await page.goBack();
  await expect(notes(page)).toHaveValue("First thoughts");

  const older = await secondTab(page);
  await notes(page).fill("Second thoughts");
  const report = await download(page, page.getByRole("link", { name: "Download the report" }), app.workspace);
  expect(readFileSync(report, "utf8")).toContain("Second thoughts");

  await older.getByLabel("Caption 1").fill("The table");
  await older.getByRole("button", { name: "Move down" }).first().click();
  await expect(older.getByLabel("Caption 2")).toHaveValue("The table");
  await expect(notes(older)).toHaveValue("Second thoughts");

  await notes(page).fill("Third thoughts");
  await expect(page.locator(".prose").getByText("Third thoughts")).toBeVisible();
  await notes(older).fill("Other thoughts");
  await expect(older.getByText("written in another tab")).toBeVisible();
  await expect(notes(older)).toHaveValue("Third thoughts\n\nOther thoughts");

  await older.getByRole("button", { name: "Unpin" }).last().click();
  await older.getByRole("button", { name: "Remove both" }).click();
  await expect(older.locator(".pin")).toHaveCount(1);
  await older.close();

  await page.reload();
  await app.stop();
  await notes(page).fill("Typed with no server");
  await expect(page.getByText("Not saved yet")).toBeVisible();
  await app.start();
  await app.open("/fits/cars/report");
  await expect(page.locator(".prose").getByText("Typed with no server")).toBeVisible();
});

test("an open tab follows its fit, not the name", async ({ app, page }) => {
  await app.runExample("schools");
  await app.open("/fits/schools-centred");
  const original = await secondTab(page);
  await page
    .getByRole("button", { name: /^Rerun with/ })
    .first()
    .click();
  await expect(page.getByRole("table", { name: "Before and after" })).toBeVisible();
  const rerun = page.url();

  for (const [from, to] of [
    ["schools-centred", "first"],
    ["schools-noncentred", "schools-centred"],
  ] as const) {
    await app.open(`/fits/${from}/model`);
    await page.getByLabel("Name", { exact: true }).fill(to);
    await page.getByRole("button", { name: "Rename" }).click();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(to);
  }
  await page.goto(rerun);
  await expect(page.getByRole("columnheader", { name: /^Before/ })).toHaveText("Before: first");

  await follow(original, "Table");
  await expect(original.getByRole("heading", { level: 1 })).toHaveText("first");
  await original.goBack();
  await expect(original.getByRole("heading", { level: 1 })).toHaveText("first");
  await expect(original).toHaveURL(/\/fits\/first~\w+$/);
});

test("a running fit is followed through a rename, and its draws are discarded only when asked", async ({
  app,
  page,
}) => {
  const multipart = { name: "long", program: "parameters { vector[300] x; } model { x ~ std_normal(); }" };
  const headers = { Origin: new URL(page.url()).origin };
  const post = async (path: string, multipart: Record<string, string>) =>
    expect(await page.request.post(headers.Origin + path, { multipart, headers })).toBeOK();
  await post("/api/fits", { ...multipart, chains: "1", warmup: "100", draws: "1000000", thin: "100" });
  await app.open("/fits/long");
  await expect(page.getByRole("table")).toBeVisible();
  await post("/api/fits/long/rename", { name: "longer" });
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByRole("heading", { name: "This fit was cancelled" })).toBeVisible();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("longer");

  const other = await secondTab(page);
  await post("/api/fits", { name: "broken", program: 'parameters { real x; } model { reject("no"); }' });
  await expect
    .poll(async () => (await page.request.get(`${headers.Origin}/api/fits/broken`)).text())
    .toContain('"failed"');
  await follow(other, "Model and settings");
  await other.getByLabel("Name", { exact: true }).fill("broken");
  await other.getByRole("button", { name: "Rename" }).click();
  await expect(other.getByRole("alert")).toContainText('there is a fit called "broken"');
  await other.close();

  await page.getByRole("button", { name: "Run it again" }).click();
  await expect(page.getByRole("alert")).toContainText("discards the draws");
  await page.getByRole("button", { name: "Discard them and run" }).click();
  await expect(page.getByRole("heading", { name: "Fitting" })).toBeVisible();
});
