import { once } from "node:events";

import { expect } from "@playwright/test";

import { MATMUL, type Site } from "../site";
import { card, test } from "./fixtures";

const PROGRAM = `#include <stdio.h>
#include <time.h>
${MATMUL}
double c[256][256], a[256][256];
int main(void) {
  for (int i = 0; i < 256; i++) a[i][i % 7] = i;
  for (volatile int round = 0; round < 6; round++) matmul(256, c, a, a);
  printf("sum %g\\n<img src=x onerror=alert(1)> took %ld ticks\\n", c[9][2], (long)clock());
}
`;

function optimizing(run: string) {
  return ["optimize", "--build", "sh build.sh", "--run", run, "--trials", "2", "--budget", "1h"];
}

/** The address of a private server's dashboard, which serves until the site closes. */
async function dashboardOf(site: Site, ...words: string[]) {
  const command = site.start("tunectl", "dashboard", "--no-browser", ...words);
  return String((await once(command.stdout, "data"))[0]).trim();
}

test("a program is followed as it runs, and then has the terminal's report", async ({
  page,
  site,
}) => {
  site.write("main.c", PROGRAM);
  site.write("build.sh", "until [ -e go ]; do sleep .1; done; gcc -O2 main.c");
  await page.goto(await dashboardOf(site));
  await page.getByRole("link", { name: "Programs" }).click();
  await expect(page.getByText("No programs yet")).toBeVisible();

  const printed = site.run("tunectl", ...optimizing("./a.out first"));
  const row = page.locator("tbody tr");
  await expect(row).toContainText(/runningat most (59|60) min \d+ s left/);
  await row.getByRole("link").click();
  await expect(page.locator(".notice")).toHaveText("Now building the original.");
  site.write("go", "");

  const text = String(await printed);
  expect(text).toContain("\n  tunectl dashboard --program 1\n");
  await expect(page.locator(".badge")).toHaveText("done");
  expect(await page.locator(".notice").textContent()).toBe(text.split("\n\n")[0]);
  await expect(page.locator(".stats.won .stat").first()).toContainText(/×[\d.]+ to [\d.]+, at 95%/);
  const nest = card(page, "Nests").getByRole("row", { name: "matmul" });
  await expect(nest).toContainText(
    /([\d.]+%) +[\d.]+x +main\.c:5 in matmul/.exec(text)?.[1] ?? "?",
  );
  await expect(nest).toContainText("main.c:5 · 6 calls · n=256");
  await expect(page.locator(".printed").first()).toContainText("<img src=x onerror=alert(1)>");
  await expect(card(page, "To build it so again")).toContainText("tunectl build -- sh build.sh");
  await nest.getByRole("link", { name: "job 1" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Job 1: matmul");

  const again = await site.json(...optimizing("./a.out"));
  site.url = await dashboardOf(site, "--program", "2");
  expect(await (await page.request.get(site.route("/api/programs/2"))).json()).toMatchObject(again);
  await page.setViewportSize({ width: 360, height: 700 });
  const width = () => page.evaluate(() => document.documentElement.scrollWidth);
  await page.goto(site.url);
  await expect(card(page, "Nests")).toContainText("reused");
  expect(await width()).toBe(360);
  await page.getByRole("link", { name: "Programs" }).click();
  await expect(row).toHaveCount(2);
  expect(await width()).toBe(360);
  await page.getByRole("searchbox").fill("first");
  await expect(row).toHaveCount(1);
});

test("a command that fails, is interrupted or dies does not seem to run", async ({
  page,
  site,
}) => {
  site.write("main.c", PROGRAM);
  site.write("build.sh", "gcc main.c");
  const url = await dashboardOf(site);
  await expect(site.run("tunectl", ...optimizing("echo no $((6 * 7)); false"))).rejects.toThrow();
  await page.goto(`${url}#/programs/1`);
  await expect(page.locator(".notice.error")).toContainText("| no 42");

  for (const [id, signal, state] of [
    [2, "SIGINT", "interrupted"],
    [3, "SIGKILL", "lost"],
  ] as const) {
    const command = site.start("tunectl", ...optimizing("while [ -e main.c ]; do sleep .1; done"));
    await page.goto(`${url}#/programs/${id}`);
    await expect(page.locator(".notice")).toHaveText("Now running the original.");
    await site.stop(command, signal);
    await expect(page.locator(".badge")).toHaveText(state);
    await expect(page.locator("main")).not.toContainText("Time left");
  }
});
