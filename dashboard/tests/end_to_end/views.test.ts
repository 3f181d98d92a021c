import { pathToFileURL } from "node:url";

import { expect } from "@playwright/test";

import { card, test } from "./fixtures";

test("jobs are paged and searched, by keyboard and by address", async ({ page, stocked }) => {
  const numbers = page.locator("tbody td:first-child");
  await page.goto(stocked.url);
  await expect(numbers).toHaveCount(25);
  await page.getByRole("link", { name: "Older" }).press("Enter");
  await expect(numbers).toHaveText(["7", "6", "5", "4", "3", "2", "1"]);
  await expect(page.getByRole("link", { name: "Older" })).toHaveCount(0);

  await page.keyboard.press("/");
  await page.keyboard.type("done n=276");
  await expect(numbers).toHaveText(["20"]);
  await page.reload();
  await expect(page.getByRole("searchbox")).toHaveValue("done n=276");
  await expect(numbers).toHaveText(["20"]);

  await page.getByRole("link", { name: "matmul" }).press("Enter");
  await expect(page).toHaveTitle("Job 20: matmul · tunectl");
  await page.keyboard.press("Tab");
  await expect(page.getByRole("button", { name: "Download C" })).toBeFocused();
});

test("a kernel lists its best at each size", async ({ page, stocked }) => {
  await page.goto(`${stocked.url}#/kernels`);
  const sizes = card(page, "matmul").locator("tbody td:nth-child(2)");
  await expect(sizes).toHaveText(
    [256, ...Array.from({ length: 31 }, (_, at) => 258 + at)].map((n) => `n=${n}`),
  );
});

test("plots show every trial and failure, and open them", async ({ page, stocked }) => {
  await page.goto(`${stocked.url}#/jobs/2`);
  const drawn = async (name: string, what: string) => {
    const paths = card(page, name).locator(`g[aria-label$=" ${what}"] path`);
    await expect(paths.first()).toBeAttached();
    return (
      (await paths.evaluateAll((all) => all.map((path) => path.getAttribute("d"))))
        .join("")
        .split("M").length - 1
    );
  };
  expect(await drawn("The search", "failures")).toBe(30);
  for (const name of [
    "The search",
    "Predicted against measured",
    "Time against energy",
    "Time against stalls",
  ]) {
    expect(await drawn(name, "trials"), name).toBe(270);
  }
  await card(page, "The search").locator('[aria-label="dot"] circle').hover({ force: true });
  const number = /Trial (\d+)/.exec(
    (await card(page, "The search")
      .getByText(/Trial \d+:/)
      .textContent()) ?? "",
  )?.[1];
  await page.mouse.down();
  await page.mouse.up();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(`Trial ${number}`);
});

test("a heat map's cell has the best trial with its two values", async ({ page, stocked }) => {
  await page.goto(`${stocked.url}#/jobs/2`);
  await page.getByLabel("Across", { exact: true }).selectOption("copies of S0.i");
  await page.getByLabel("Up", { exact: true }).selectOption("lanes of S0.j");
  await expect(page).toHaveURL(/x=copies.*y=lanes/);
  await page.reload();

  const job = await (await page.request.get(stocked.route("/api/jobs/2"))).json();
  const best = new Map<string, number>();
  for (const { recipe, seconds, drift } of (await stocked.json("export", "2")).trials) {
    const cell = /jam.*vector[^;]*/.exec(recipe)?.[0] ?? "";
    if (seconds)
      best.set(
        cell,
        Math.max(best.get(cell) ?? 0, job.search_baseline.seconds / (drift * seconds)),
      );
  }
  const labels = card(page, "Tile sizes and offsets").locator('[aria-label="text"] text');
  await expect(labels).toHaveCount(12);
  expect((await labels.allTextContents()).sort()).toEqual(
    [...best.values()].map((gain) => gain.toPrecision(3)).sort(),
  );
});

test("a click in the corner of a heat map's cell opens its trial", async ({ page, stocked }) => {
  await page.goto(`${stocked.url}#/jobs/2?x=copies+of+S0.i&y=lanes+of+S0.j`);
  const cell = card(page, "Tile sizes and offsets").locator('[aria-label="cell"] rect').first();
  const trial = /Trial \d+/.exec((await cell.locator("..").textContent()) ?? "")?.[0] ?? "none";
  await cell.click({ position: { x: 4, y: 4 } });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(trial);
});

test("going back keeps the page and the scroll", async ({ page, stocked }) => {
  const scroll = () => page.evaluate(() => scrollY);
  await page.goto(`${stocked.url}#/jobs/2`);
  await page.getByRole("button", { name: "Next" }).click();
  for (const goBack of [
    () => page.goBack(),
    () => page.getByRole("link", { name: "← Job" }).click(),
  ]) {
    await expect(card(page, "Trials")).toContainText("Page 2 of 30");
    const link = card(page, "Trials")
      .getByRole("link", { name: /^Trial/ })
      .last();
    await link.hover();
    const before = await scroll();
    expect(before).toBeGreaterThan(500);
    await link.click();
    await expect(card(page, "Recipe")).toBeVisible();
    expect(await scroll()).toBe(0);
    await goBack();
    await expect(card(page, "Trials")).toContainText("Page 2 of 30");
    await expect.poll(scroll).toBe(before);
  }
});

test("a view recovers from an error of the server's", async ({ page, stocked }) => {
  await page.goto(`${stocked.url}#/jobs/2`);
  await expect(card(page, "Trials")).toBeVisible();
  await page.route("**/api/jobs/2", (route) =>
    route.fulfill({ status: 500, body: "disk trouble" }),
  );
  await expect(page.getByRole("main")).toContainText("disk trouble");
  await page.unrouteAll();
  await expect(card(page, "Trials")).toBeVisible();
});

test("a trial's tiles are drawn as its recipe has them", async ({ page, stocked }) => {
  const { recipe } = await (await page.request.get(stocked.route("/api/jobs/2/trials/2"))).json();
  const [, k, i] = /tile\(S0: k=(\d+), i=(\d+)\)/.exec(recipe) ?? [];
  await page.goto(`${stocked.url}#/jobs/2/trials/2`);
  await expect(card(page, "Recipe")).toContainText(`tiles of ${k} along k and ${i} along i`);
  await expect(card(page, "Iteration space")).toContainText(
    `A tile spans ${i} along i and ${k} along k.`,
  );
  await expect(card(page, "Counters").getByRole("row", { name: "Stall cycles" })).toContainText(
    "made up",
  );

  await page.getByLabel("Beside trial").fill("3");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/#\/jobs\/2\/trials\/2\/versus\/3$/);
  await expect(card(page, "Trial 3").locator(".differs").last()).toContainText("threshold(S0, 3)");
  await expect(card(page, "Trial 3").locator("li").first()).not.toHaveClass("differs");
  await expect(
    page.getByRole("group", { name: "C of Trial 3" }).locator(".differs").first(),
  ).toBeAttached();
});

test("a compiler's message stays text, in a report too", async ({ page, stocked }) => {
  await stocked.json("report", "2", "-o", "report.html");
  for (const url of [stocked.url, pathToFileURL(stocked.path("report.html")).href]) {
    await page.goto(`${url}#/jobs/2?order=failed`);
    await page.getByRole("link", { name: "Trial 10", exact: true }).click();
    await expect(page.locator(".notice")).toHaveText(
      "did not compile: </script><img src=x onerror=alert(1)> caf\ufffd",
    );
  }
  await expect(card(page, "Code")).toContainText("only for the leading trials");

  await page.goto(`${pathToFileURL(stocked.path("report.html")).href}#/jobs/2/trials/10/versus/1`);
  await expect(page.getByRole("group", { name: "C of Trial 1" })).toContainText("matmul");
});

test("an address that leads nowhere says so", async ({ page, stocked }) => {
  for (const [address, words] of [
    ["#/jobs/99", "there is no job 99"],
    ["#/jobs/1/trials/99", "job 1 has no finished trial 99"],
    ["#/elsewhere", "no view at this address"],
  ]) {
    await page.goto(stocked.url + address);
    await expect(page.getByRole("main")).toContainText(words);
  }
});

test("every view fits a narrow, dark window", async ({ page, stocked }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  await page.emulateMedia({ colorScheme: "dark" });
  for (const [path, lastToCome] of [
    ["jobs", "table"],
    ["kernels", ".bests"],
    ["workers", ".welcome"],
    ["jobs/2", "svg"],
    ["jobs/2/trials/2", ".pane"],
    ["jobs/2/trials/2/versus/3", '[aria-label="C of Trial 3"]'],
  ]) {
    await page.goto(`${stocked.url}#/${path}`);
    await expect(page.locator(lastToCome).first()).toBeVisible();
    await expect(page.locator(".loading")).toHaveCount(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
  }
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(15, 19, 26)");
});
