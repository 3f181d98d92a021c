import { expect, type Page } from "@playwright/test";

import { card, test } from "./fixtures";

function rowOf(page: Page, job: number) {
  return page.locator("tbody tr").filter({ has: page.locator(`a[href="#/jobs/${job}"]`) });
}

test("a job with no result shows no speed-up", async ({ page, varied }) => {
  for (const [job, words] of [
    [4, "no result"],
    [6, "withdrawn"],
  ] as const) {
    await page.goto(`${varied.url}#/jobs`);
    await expect(rowOf(page, job)).toContainText(`–${words}`);
    await expect(rowOf(page, job)).not.toContainText("×");
    await rowOf(page, job).getByRole("link").click();
    await expect(page.locator(".stat").first()).toHaveText(`Speed-up–${words}`);
  }
});

test("a frugal winner that is slower is not green, and is explained", async ({ page, varied }) => {
  await page.goto(varied.url);
  await expect(rowOf(page, 2)).toContainText("0.800×slower");
  await expect(rowOf(page, 2).locator(".gain")).toHaveCount(0);
  await expect(rowOf(page, 1).locator(".gain")).toHaveCount(1);

  await rowOf(page, 2).getByRole("link").click();
  await expect(page.locator(".stats")).toContainText("energy 2.00 J");
  await expect(page.locator(".stats.won")).toHaveCount(0);
  await expect(page.locator(".facts")).toContainText("built by gcc -O2");
  await expect(card(page, "Why the winner wins")).toContainText(
    "Energy per call: from 8.00 J to 2.00 J.",
  );
  await expect(card(page, "The search")).toContainText("Joules per call");
  const map = card(page, "Tile sizes and offsets");
  await expect(map.locator('rect[fill="var(--original)"]').first()).toBeVisible();
  await expect(map.locator('rect[fill="var(--best)"]')).toHaveCount(0);
});

test("a job for stalls is ranked by them", async ({ page, varied }) => {
  const { trials } = await varied.json("export", "3");
  const stallsOf = (trial: { stall_cycles?: number; drift?: number }) =>
    (trial.stall_cycles ?? Infinity) * (trial.drift ?? 1);
  const fewest = [...trials].sort((a, b) => stallsOf(a) - stallsOf(b))[0].number;
  await page.goto(`${varied.url}#/jobs/3`);
  await expect(card(page, "The search")).toContainText("Stall cycles per call");
  await expect(card(page, "Trials")).toContainText("Gain in stalls");
  await expect(card(page, "Trials").getByRole("link").first()).toHaveText(`Trial ${fewest}`);
});

test("a job says why it has two times for the original", async ({ page, varied }) => {
  await page.goto(`${varied.url}#/jobs/1`);
  await expect(page.locator(".stats + .remark")).toHaveText(
    /taken to confirm the winner.*the original took [\d.]+ .?s and the winner [\d.]+ .?s\.$/,
  );
});

test("the chain that bounds the original is drawn", async ({ page, varied }) => {
  await page.goto(`${varied.url}#/jobs/5`);
  await expect(card(page, "Why the winner wins")).toContainText("bound by a dependence chain");
  await expect(
    card(page, "Roofline").locator(`line[aria-label="The original's dependence chain"]`),
  ).toHaveCount(1);
});

test("classes, versions and folders are told apart", async ({ page, varied }) => {
  const own = (await varied.json("show", "1")).machine.class;
  await page.goto(`${varied.url}#/kernels`);
  const classes = card(page, "matmul").locator("tbody td:first-child");
  await expect(classes.first()).toBeVisible();
  expect(new Set(await classes.allTextContents())).toEqual(new Set([own, "another-class"]));
  await expect(page.locator(".bests header .remark")).toHaveText([
    /^\/elsewhere\/x+\/matmul\.c, version 0123456, /,
    new RegExp(`^${varied.path("matmul.c")}, version [0-9a-f]{7}, `),
  ]);
});

for (const width of [320, 720]) {
  test(`nothing overflows its place in a window of ${width} pixels`, async ({ page, varied }) => {
    await page.setViewportSize({ width, height: 700 });
    const worker = varied.startWorker();
    for (const path of ["jobs", "kernels", "workers", "jobs/5"]) {
      await page.goto(`${varied.url}#/${path}`);
      await page.reload();
      await expect(page.locator("table").first()).toBeVisible();
      const overflowing = await page
        .locator("html, .card, .scrolls, th, td:not(.clipped)")
        .evaluateAll((all) =>
          all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent),
        );
      expect(overflowing, path).toEqual([]);
    }
    await varied.stop(worker);
  });
}

test("a pruned job does not say that nothing was measured", async ({ page, varied }) => {
  await varied.json("prune", "--older-than", "1ms");
  await page.goto(`${varied.url}#/jobs/4`);
  await expect(card(page, "The search")).toContainText("Its trials are no longer kept.");
  await expect(card(page, "Trials")).toContainText("Its trials are no longer kept.");
  await expect(page.getByRole("main")).not.toContainText(/No trial|Open trial/);
});
