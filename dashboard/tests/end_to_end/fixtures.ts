import { readFileSync } from "node:fs";

import { test as base, expect, type Page } from "@playwright/test";

import { Site } from "../site";

async function withSite(use: (site: Site) => Promise<void>) {
  const site = new Site();
  await use(site);
  await site.close();
}

/* eslint-disable no-empty-pattern -- Playwright reads a fixture's needs from that pattern. */
export const test = base.extend<{ site: Site }, { stocked: Site; varied: Site }>({
  site: ({}, use) => withSite(use),

  /** Job 1 is real. Job 2 has 300 made-up trials, and jobs 3 to 32 have one each. */
  stocked: [
    ({}, use) =>
      withSite(async (site) => {
        await site.tune();
        await site.seed(1, 300);
        await site.seed(30, 1);
        await use(site);
      }),
    { scope: "worker", timeout: 300_000 },
  ],

  /** Job 1 is real. Jobs 2 to 5 have these traits of seed.cc, and job 6 is withdrawn. */
  varied: [
    ({}, use) =>
      withSite(async (site) => {
        await site.tune();
        for (const trait of ["energy", "stalls", "cancelled", "edited", ""])
          await site.seed(1, 20, trait);
        await site.json("forget", "6");
        await use(site);
      }),
    { scope: "worker", timeout: 300_000 },
  ],

  /** Any test fails if the page throws, breaks its policy, or asks another host for anything. */
  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
    page.on("console", (message) => {
      if (!message.text().startsWith("Failed to load resource")) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!/^(https?:\/\/127\.0\.0\.1:|file:|data:)/.test(request.url()))
        faults.push(request.url());
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});

export function card(page: Page, name: string) {
  return page.getByRole("region", { name, exact: true });
}

export async function download(page: Page) {
  const [saved] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: /^Download/ }).click(),
  ]);
  return { name: saved.suggestedFilename(), bytes: readFileSync(await saved.path()) };
}
