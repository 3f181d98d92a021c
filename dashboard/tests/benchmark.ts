// Behind bench/dashboard.

import { expect, test } from "@playwright/test";

import { Site } from "./site";

const TRIALS = 10_000;
const PLOTS = 6;
const ROUNDS = 9;

/** In the page: resolves once all plots have been painted. */
function timeDrawing(plots: number) {
  return new Promise<{ fetched: number; painted: number }>((resolve) => {
    const check = () => {
      if (document.querySelectorAll("svg").length < plots) return requestAnimationFrame(check);
      const fetches = performance.getEntriesByType("resource") as PerformanceResourceTiming[];
      const fetched = Math.max(...fetches.map(({ responseEnd }) => responseEnd));
      requestAnimationFrame(() =>
        setTimeout(() => resolve({ fetched, painted: performance.now() })),
      );
    };
    check();
  });
}

test(`a job of ${TRIALS} trials`, async ({ browser }) => {
  const site = new Site();
  const rounds = [];
  try {
    await site.tune();
    await site.seed(1, TRIALS);
    for (let round = 0; round < ROUNDS; round++) {
      const page = await browser.newPage();
      await page.waitForTimeout(1500); // Chromium is still starting the new window's processes.
      await page.goto(`${site.url}#/jobs/2`, { waitUntil: "commit" });
      rounds.push(await page.evaluate(timeDrawing, PLOTS));
      await expect(page.getByLabel("9,000 trials and 1,000 failures")).toBeVisible();
      await page.close();
    }
  } finally {
    await site.close();
  }
  console.log("| Milliseconds from navigation until | Least | Median | Most |\n|---|--:|--:|--:|");
  for (const [stage, words] of [
    ["fetched", "all trials have arrived"],
    ["painted", "all six plots are painted"],
  ] as const) {
    const sorted = rounds.map((round) => Math.round(round[stage])).sort((a, b) => a - b);
    console.log(`| ${words} | ${sorted[0]} | ${sorted[ROUNDS >> 1]} | ${sorted[ROUNDS - 1]} |`);
  }
});
