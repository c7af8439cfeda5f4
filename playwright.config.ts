import { defineConfig } from "@playwright/test";
import { onPath } from "./web/browser/programs";

export default defineConfig({
  testDir: "web/browser",
  projects: [
    { name: "test", testMatch: "*.spec.ts" },
    { name: "bench", testMatch: "*.bench.ts" },
  ],
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  forbidOnly: true,
  reporter: "list",
  use: {
    viewport: { width: 1280, height: 900 },
    actionTimeout: 30_000,
    launchOptions: {
      executablePath: onPath("chromium", "chromium-browser", "google-chrome"),
      args: ["--disable-gpu", "--disable-quic", "--disable-sync"],
    },
  },
});
