// Showing a view to someone else: by a link that only reads, and on a read-only server behind nginx.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { figure, follow, numberAt, settled, test, violations } from "./app";

test("a shared link opens the view, only reads, and can be revoked", async ({ app, page, browser }) => {
  await app.runExample("cars");
  await app.open("/fits/cars/table?variables=wt");
  const [address, median] = [page.url(), await numberAt(page, "wt", "Median")];
  const colleague = await (await browser.newContext()).newPage();
  await colleague.goto(address);
  await expect(colleague.getByRole("main")).toContainText("choose Share");

  await follow(page, "Share");
  await expect(page.getByRole("main")).toContainText("every fit in this workspace");
  await page.getByRole("button", { name: "Make a link" }).click();
  const link = await page.getByLabel("Link").inputValue();
  expect(await violations(page)).toEqual([]);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy the link" }).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(link);

  await colleague.goto(link);
  await expect(colleague).toHaveURL(address);
  expect(await numberAt(colleague, "wt", "Median")).toBe(median);
  await follow(colleague, "Fits");
  await expect(colleague.getByRole("banner")).toContainText("Read-only");
  await expect(colleague.locator("[hx-post]")).toHaveCount(0);

  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Revoke all links" }).click();
  await expect(page.getByRole("button", { name: "Make a link" })).toBeVisible();
  expect((await colleague.reload())?.status()).toBe(401);
  expect((await colleague.goto(link))?.status()).toBe(401);
});

async function freePort(): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}

const listens = (port: number): Promise<boolean> => {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
};

/** Starts nginx with a certificate of its own. It passes the prefix to the upstream, and knows nothing else. */
function startProxy(folder: string, port: number, prefix: string, upstream: string): ChildProcess {
  const certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem";
  execFileSync("openssl", certificate.split(" "), { cwd: folder, stdio: "pipe" });
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${temporary.join(" ")}
      server {
        listen 127.0.0.1:${port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location ${prefix}/ { proxy_pass ${upstream}; }
        location / { return 404; }
      }
    }`,
  );
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  return spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { env, stdio: "inherit" });
}

test.describe("a read-only server behind nginx, with TLS and a path prefix", () => {
  test.use({ ignoreHTTPSErrors: true });
  // A path in proxy_pass, even "/", replaces the prefix.
  for (const [how, path] of [
    ["strips", "/"],
    ["keeps", ""],
  ] as const) {
    test(`every page works where nginx ${how} the prefix`, async ({ app, page }) => {
      await app.runExample("cars");
      const upstream = new URL(page.url()).origin + path;
      await app.stop();
      const [folder, port, prefix] = [mkdtempSync(join(tmpdir(), "nginx-")), await freePort(), "/team/fits"];
      const site = `https://localhost:${port}${prefix}`;
      const proxy = startProxy(folder, port, prefix, upstream);
      try {
        await expect.poll(() => listens(port)).toBe(true);
        const strays: string[] = [];
        page.on("response", (response) => {
          if (response.status() >= 400 || !response.url().startsWith(`${site}/`)) {
            strays.push(`${response.status()} ${response.url()}`);
          }
        });
        await app.start("--read-only", "--public-url", site);
        await expect(page).toHaveURL(`${site}/`);
        const cookies = await page.context().cookies(`${site}/`);
        expect(cookies).toContainEqual(expect.objectContaining({ secure: true, httpOnly: true, path: `${prefix}/` }));

        await follow(page, "cars");
        await expect(figure(page, "violin")).toContainText("qsec");
        const pages = await page
          .locator(".contents a, .masthead nav a")
          .evaluateAll((links) => links.map((a) => (a as HTMLAnchorElement).href));
        await follow(page, "Table");
        const [download] = await Promise.all([
          page.waitForEvent("download"),
          page.getByRole("link", { name: /CSV/ }).first().click(),
        ]);
        expect(readFileSync(await download.path(), "utf8")).toContain("qsec");
        for (const address of pages) {
          await page.goto(address);
          await settled(page);
          await expect(page.locator("[hx-post]"), address).toHaveCount(0);
        }
        expect(strays).toEqual([]);

        const refused = await page.evaluate(
          async (to) => (await fetch(to, { method: "POST" })).status,
          `${site}/fits/cars/delete`,
        );
        expect(refused).toBe(403);
      } finally {
        if (proxy.kill()) await once(proxy, "exit");
        rmSync(folder, { recursive: true });
      }
    });
  }
});
