// Opens 4 × 1000 draws of 10,000 variables in shinystan and in mixwell, in one run. It needs Linux, for
// /proc, and an Rscript on PATH that has shinystan.
import { execFileSync, spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "@playwright/test";
import { figure, test } from "./app";

const variables = 10_000;
const picks = [2, 30, 400, 5000, 9999].map((i) => `x[${i}]`);

const shinystan = `
  draws <- array(rnorm(4000 * ${variables}), c(1000, 4, ${variables}), list(NULL, NULL, paste0("x[", 1:${variables}, "]")))
  options(browser = function(url) cat(url, "\\n", sep = ""))
  cat("drawn\\n")
  shinystan::launch_shinystan(shinystan::as.shinystan(draws), rstudio = FALSE)`;

function cpuSeconds(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ");
  return (Number(fields[13]) + Number(fields[14])) / 100;
}

const peakMegabytes = (pid: number): number =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1000;

/** Prints the wall time of some work, and the CPU time that the server spent on it, for each of so many rounds. */
async function measure(what: string, pid: () => number, work: () => Promise<unknown>, rounds = 1): Promise<void> {
  const [firstPid, start] = [pid(), performance.now()];
  const before = firstPid ? cpuSeconds(firstPid) : 0;
  await work();
  const [wall, cpu] = [(performance.now() - start) / 1000 / rounds, (cpuSeconds(pid()) - before) / rounds];
  console.log(`${what}: ${wall.toFixed(3)} s, ${cpu.toFixed(3)} s of CPU, peak ${peakMegabytes(pid()).toFixed(0)} MB`);
}

test.setTimeout(1_800_000);

test("mixwell", async ({ app, page }) => {
  await app.stop();
  const program = join(app.workspace, "large.stan");
  writeFileSync(program, `parameters { vector[${variables}] x; } model { x ~ std_normal(); }`);
  const fit = ["--workspace", app.workspace, "fit", program, "--name", "large", "--warmup", "200", "--seed", "1"];
  execFileSync(process.env.MIXWELL ?? "", fit, { stdio: "ignore" });
  // The fit's summary is kept in the workspace. Imported draws come without one, like shinystan's.
  const run = (...words: string[]) => execFileSync(process.env.MIXWELL ?? "", ["--workspace", app.workspace, ...words]);
  const table = join(app.workspace, "large.parquet");
  run("export", "large", "--to", "parquet", "--output", table);
  run("import", table, "--name", "fresh");

  const pid = (): number => app.pid;
  await measure("mixwell, from its start to a trace", pid, async () => {
    await app.start();
    await app.open("/fits/fresh/plots/trace?variables=x[1]");
  });
  const pickAll = async (): Promise<void> => {
    for (const name of picks) {
      await page.getByRole("combobox", { name: "Variables" }).fill(name);
      await page.keyboard.press("Enter");
      await figure(page, "trace").locator(`[data-variable="${name}"]`).waitFor();
    }
  };
  await measure("mixwell, another variable", pid, pickAll, picks.length);
  await measure("mixwell, the verdict on all variables", pid, () => app.open("/fits/fresh"));
  await expect(page.locator("[data-verdict]")).toBeVisible();
});

test("shinystan", async ({ page }) => {
  const r = spawn("Rscript", ["-e", shinystan], { stdio: ["ignore", "pipe", "inherit"] });
  const pid = (): number => r.pid ?? 0;
  const lines = createInterface(r.stdout)[Symbol.asyncIterator]();
  const plot = page.locator("#multiview_density_out img");
  page.setDefaultTimeout(600_000);
  try {
    await lines.next();
    await measure("shinystan, from having the draws to a plot", pid, async () => {
      const url: string = (await lines.next()).value;
      await page.route(
        (other) => other.origin !== new URL(url).origin,
        (route) => route.abort(),
      );
      await page.goto(url);
      await page.locator('a[data-value="Explore"]').click();
      await plot.waitFor();
    });
    const pickAll = async (): Promise<void> => {
      for (const name of picks) {
        const before = await plot.getAttribute("src");
        await page.evaluate(`Shiny.setInputValue("param", "${name}")`);
        await page.waitForFunction(
          (old) => document.querySelector<HTMLImageElement>("#multiview_density_out img")?.src !== old,
          before,
        );
      }
    };
    await measure("shinystan, another variable", pid, pickAll, picks.length);
  } finally {
    r.kill();
  }
});
