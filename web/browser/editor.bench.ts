// Times the editor from the end of a pause to the drawn estimates, beside the command and a page load.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { type App, test } from "./app";
import { editor, fitted } from "./forms";

const rounds = 7;
const median = (times: number[]): number => times.toSorted((a, b) => a - b)[rounds >> 1] ?? Number.NaN;

/** Resolves to the time from the next edit's request to the frame after its estimates. */
const timeNextEdit = (page: Page): Promise<number> =>
  page.evaluate(
    () =>
      new Promise<number>((resolve) => {
        const send = window.fetch;
        let sent = 0;
        window.fetch = (address, options) => {
          if (String(address).endsWith("/live")) sent = performance.now();
          return send(address, options);
        };
        const observer = new MutationObserver(() => {
          observer.disconnect();
          window.fetch = send;
          requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - sent)));
        });
        observer.observe(document.getElementById("live-estimates") as Node, { childList: true });
      }),
  );

async function measure(app: App, page: Page, fit: string, command: string[], edit: (i: number) => Promise<void>) {
  const [commands, loads, edits]: [number[], number[], number[]] = [[], [], []];
  for (let i = 0; i < rounds; i++) {
    const started = performance.now();
    app.command("fit", ...command);
    commands.push(performance.now() - started);
    await app.open(`/fits/${fit}`);
    loads.push(await page.evaluate(() => performance.getEntriesByType("navigation")[0]?.duration ?? Number.NaN));
    await page.getByRole("link", { name: "Open in the editor" }).click();
    await fitted(page);
    const timed = timeNextEdit(page);
    await edit(i);
    await fitted(page);
    edits.push(await timed);
  }
  const [fitting, load, live] = [commands, loads, edits].map((times) => median(times).toFixed(0));
  console.log(`${fit}: edit ${live} ms, mixwell fit ${fitting} ms, page load ${load} ms`);
}

test("a formula", async ({ app, page }) => {
  const command = ["examples/files/mtcars.csv", "--formula", "mpg ~ wt + hp"];
  app.command("fit", ...command, "--name", "cars");
  // Spaces make another request of the same model.
  await measure(app, page, "cars", command, (i) =>
    page.getByLabel("Formula", { exact: true }).fill(`mpg ~ wt +  ${" ".repeat(i)}hp `),
  );
});

test("the Student-t program", async ({ app, page }) => {
  await app.runExample("workflow");
  const data = join(app.workspace, "data.json");
  writeFileSync(data, await (await page.request.get(`${app.entry.origin}/examples/workflow/data`)).body());
  await measure(app, page, "student", ["examples/files/student.stan", "--data", data], async (i) => {
    await editor(page).press("ControlOrMeta+End");
    await page.keyboard.insertText(`// ${i}`);
  });
});
