// A round trip through LibreOffice, which writes the workbooks and reads the download.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { download, follow, numberAt, test } from "./app";
import { fit, noise } from "./forms";

type Cell = string | number | Date | null;

test.skip(spawnSync("soffice", ["--version"]).status !== 0, "LibreOffice is not installed");

function cellXML(cell: Cell): string {
  if (cell === null) return "<table:table-cell/>";
  if (typeof cell === "number") return `<table:table-cell office:value-type="float" office:value="${cell}"/>`;
  if (typeof cell === "string") {
    return `<table:table-cell office:value-type="string"><text:p>${cell}</text:p></table:table-cell>`;
  }
  return `<table:table-cell table:style-name="date" office:value-type="date" office:date-value="${cell.toISOString().slice(0, 10)}"/>`;
}

/** A spreadsheet as flat OpenDocument. */
function flatDocument(sheets: Record<string, Cell[][]>): string {
  const namespaces = ["office", "table", "text", "style", "number"].map(
    (prefix) =>
      `xmlns:${prefix}="urn:oasis:names:tc:opendocument:xmlns:${prefix === "number" ? "datastyle" : prefix}:1.0"`,
  );
  const rowXML = (row: Cell[]): string => `<table:table-row>${row.map(cellXML).join("")}</table:table-row>`;
  const tables = Object.entries(sheets).map(
    ([name, rows]) => `<table:table table:name="${name}">${rows.map(rowXML).join("")}</table:table>`,
  );
  return `<?xml version="1.0" encoding="UTF-8"?>
<office:document ${namespaces.join(" ")} office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:automatic-styles>
<number:date-style style:name="dmy"><number:day/><number:text>.</number:text><number:month/><number:text>.</number:text><number:year/></number:date-style>
<style:style style:name="date" style:family="table-cell" style:data-style-name="dmy"/>
</office:automatic-styles>
<office:body><office:spreadsheet>${tables.join("")}</office:spreadsheet></office:body></office:document>`;
}

function convert(path: string, format: string, folder: string): void {
  const profile = `-env:UserInstallation=${pathToFileURL(join(folder, "profile"))}`;
  execFileSync("soffice", [profile, "--headless", "--convert-to", format, "--outdir", folder, path], { stdio: "pipe" });
}

test("a workbook of LibreOffice is fitted, predicted and given back", async ({ app, page }) => {
  const folder = join(app.workspace, "office");
  const day = (days: number): Date => new Date(Date.UTC(2024, 0, 1 + days));
  const visits = Array.from({ length: 60 }, (_, i): Cell[] => [
    i % 2 ? "007" : "7",
    day(i),
    0.5 * i + 10 * (i % 2) + noise(i),
  ]);
  const planned: Cell[][] = [["00123", "007", day(100), 1.5], [null], ["=1+1", "7", day(200), 2.5]];
  mkdirSync(folder);
  const sheets = {
    Visits: [["clinic", "day", "y"], ...visits],
    Planned: [["patient", "clinic", "day", "mean"], ...planned],
  };
  writeFileSync(join(folder, "clinics.fods"), flatDocument(sheets));
  convert(join(folder, "clinics.fods"), "xlsx", folder);
  const workbook = join(folder, "clinics.xlsx");

  await app.open("/new/formula");
  await page.getByLabel("Table", { exact: true }).setInputFiles(workbook);
  await expect(page.getByLabel("Type of day").locator("option:checked")).toHaveText("date");
  await page.getByLabel("Formula", { exact: true }).fill("y ~ clinic + day");
  await fit(page);
  expect(Math.abs((await numberAt(page, "day", "Median")) - 0.5)).toBeLessThan(0.02);

  await follow(page, "Predict");
  await page.getByLabel("Table of new rows").setInputFiles(workbook);
  await page.getByRole("button", { name: "Predict" }).click();
  await page.getByLabel("Sheet").selectOption("Planned");
  await expect(page.getByRole("table", { name: "Predictions" }).getByRole("row")).toHaveCount(4);
  const path = await download(page, page.getByRole("link", { name: "Download every row as CSV" }), folder);
  const [header = [], ...rows] = readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  expect(header.slice(0, 5)).toEqual(["patient", "clinic", "day", "mean", "predicted_mean"]);
  expect(rows.map((row) => row.slice(0, 4).join())).toEqual([
    "00123,007,2024-04-10,1.5",
    ",,,",
    "'=1+1,7,2024-07-19,2.5",
  ]);
  expect(Math.abs(Number(rows[0]?.[4]) - 60)).toBeLessThan(1.5);
  expect(Math.abs(Number(rows[2]?.[4]) - 100)).toBeLessThan(3);

  convert(path, "fods", folder);
  const opened = readFileSync(path.replace(/csv$/, "fods"), "utf8");
  expect(opened).toContain('office:date-value="2024-04-10"');
  expect(opened).not.toContain("table:formula");
});
