import { pathToFileURL } from "node:url";

import { expect } from "@playwright/test";

import { MATMUL, WORKERS_CLANG } from "../site";
import { card, download, test } from "./fixtures";

const NAME = "<img src=x onerror=alert(1)> it's $(false).c";
const COMMENT = "// caf\xe9 </script><script>alert(2)</script> <!--\n";
const asSaved = (text: string) => Buffer.from(text.replaceAll("\n", "\r\n"), "latin1");
const KERNEL = MATMUL.replace("{\n", `{\n${COMMENT}`);
const SOURCE = asSaved(`\xef\xbb\xbfint secret_before;\n${KERNEL}int secret_after;\n`);

test("a job is followed from an empty dashboard to its file and its report", async ({
  page,
  site,
  context,
}) => {
  await site.startServer();
  await page.goto(site.url);

  await test.step("an empty dashboard says how to submit", async () => {
    await expect(page.getByText("tunectl submit solver.c")).toBeVisible();
  });

  await test.step("the job appears, with its file's name as text", async () => {
    site.write(NAME, SOURCE);
    await site.json(
      "submit",
      NAME,
      ...WORKERS_CLANG,
      "--trials",
      "8",
      "--budget",
      "1h",
      "--detach",
    );
    await expect(page.getByRole("row", { name: "matmul" })).toContainText(NAME);
    await expect(page.locator("img")).toHaveCount(0);
    await page.getByRole("link", { name: "matmul" }).click();
    await expect(page.getByText(/^Waiting for/)).toBeVisible();
  });

  await test.step("it is watched to its end", async () => {
    site.startWorker();
    await expect(page.locator(".heading .badge")).toHaveText("done");
    await expect(card(page, "Trials").locator("tbody tr")).toHaveCount(8);
    const job = await site.json("show", "1");
    await expect(page.locator(".stat strong").first()).toHaveText(`${job.speedup.toPrecision(3)}×`);
    await expect(card(page, "Why the winner wins").locator(".recipe code")).toHaveText(
      job.best.recipe.split("; "),
    );
    await expect(card(page, "Roofline").getByText(/^best, .*op\/s/)).toBeVisible();
    await expect(card(page, "Time against energy")).toContainText(
      job.unavailable.joules.replaceAll("`", ""),
    );
    await expect(card(page, "Time against energy").locator("svg")).toHaveCount(0);
  });

  const best = await site.run("tunectl", "best", "1");
  expect(best.includes(Buffer.from("caf\xe9 </script>", "latin1"))).toBe(true);
  const openWinner = async (name: RegExp, bytes: Buffer) => {
    expect((await download(page)).bytes).toEqual(bytes);
    await page.getByRole("link", { name: /^Open trial/ }).click();
    await expect(page.getByRole("group", { name: "C of Original" })).toContainText(
      "<script>alert(2)",
    );
    await expect(
      page
        .getByRole("group", { name: /^C of Trial/ })
        .locator(".differs .tok-keyword")
        .first(),
    ).toBeAttached();
    await expect(card(page, "Iteration space").locator("svg")).toHaveCount(2);
    await expect(card(page, "Samples").locator("circle").first()).toBeVisible();
    const file = await download(page);
    expect(file.name).toMatch(name);
    expect(file.bytes).toEqual(bytes);
  };

  await test.step("the winner's file is what `best` writes", () => openWinner(/\.tuned\.c$/, best));

  await test.step("another trial's file is what its copied command writes", async () => {
    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    await page.goBack();
    await card(page, "Trials")
      .getByRole("row")
      .filter({ hasText: "with the best" })
      .getByRole("link")
      .first()
      .click();
    await expect(card(page, "Recipe")).toBeVisible();
    await page.getByRole("button", { name: "Copy apply command" }).click();
    await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
    const command = await page.evaluate(() => navigator.clipboard.readText());
    expect((await download(page)).bytes).toEqual(await site.run("sh", "-c", command));
  });

  await test.step("the worker is listed, with what it cannot measure", async () => {
    await page.getByRole("link", { name: "Workers" }).click();
    const [worker] = (await site.json("workers")).workers;
    const row = page.getByRole("row", { name: worker.name });
    await expect(row).toContainText(worker.machine.class);
    await expect(row.locator(".badge")).toHaveText("idle");
    await row.getByText("What it lacks").click();
    await expect(row.getByText("No joules:")).toBeVisible();
    const served = await (await page.request.get(site.route("/api/workers"))).json();
    expect(Object.keys(served.workers[0])).toEqual(Object.keys(worker));
  });

  await test.step("a report needs no server, and has the function alone", async () => {
    await site.json("report", "1", "-o", "report.html");
    await site.stopServer();
    await page.goto(pathToFileURL(site.path("report.html")).href);
    await expect(page.locator(".facts")).toContainText(NAME);
    await expect(card(page, "Trials").locator("tbody tr")).toHaveCount(8);
    const whole = best.toString("latin1");
    const excerpt = whole
      .slice(whole.indexOf("/* tunectl begin: matmul helpers"), whole.indexOf("int secret_after"))
      .replace(/\/\/ tune: size.*\r\n/, "");
    await openWinner(/^matmul\.tuned\.excerpt\.c$/, Buffer.from(excerpt, "latin1"));
    await expect(card(page, "Code")).not.toContainText("secret_");
  });
});

test("a lost connection shows, and heals", async ({ page, site }) => {
  await site.startServer();
  site.write("matmul.c", MATMUL);
  await site.json("submit", "matmul.c", "--detach");
  await page.goto(`${site.url}#/jobs/1`);
  await expect(page.locator(".heading .badge")).toHaveText("queued");

  await site.stopServer("SIGKILL");
  await expect(page.getByRole("alert")).toContainText("connection to the server is lost");
  await expect(page.locator(".heading .badge")).toHaveText("queued");

  await site.startServer();
  await site.json("cancel", "1");
  await expect(page.locator(".heading .badge")).toHaveText("cancelled");
  await expect(page.locator(".trouble")).toBeEmpty();
});
