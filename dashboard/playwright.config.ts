import { execFileSync } from "node:child_process";

import { defineConfig } from "@playwright/test";

const chromium = () =>
  process.env.CHROMIUM ??
  execFileSync("which", ["chromium-headless-shell"], { encoding: "utf8" }).trim();

export default defineConfig({
  testDir: "tests",
  outputDir: "../build/dashboard/results",
  reporter: "list",
  forbidOnly: true,
  workers: 1,
  // These only end what would never finish: a busy machine must not fail a test.
  timeout: 300_000,
  expect: { timeout: 120_000 },
  use: {
    launchOptions: { executablePath: chromium() },
    viewport: { width: 1280, height: 900 },
    locale: "en-GB",
  },
  projects: [
    { name: "unit", testMatch: "unit/*.test.ts" },
    { name: "end-to-end", testMatch: "end_to_end/*.test.ts" },
    { name: "benchmark", testMatch: "benchmark.ts" },
  ],
});
