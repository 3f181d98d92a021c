import { once } from "node:events";
import { createServer } from "node:net";

import { expect } from "@playwright/test";

import { test } from "./fixtures";

const JOB = "/api/jobs/1";
const ROUTES = [
  ...["/", "/api/jobs", "/api/bests", "/api/workers", "/api/programs"],
  ...["", "/trials", "/original", "/best"].map((rest) => JOB + rest),
  ...["", "/code", "/space"].map((rest) => `${JOB}/trials/1${rest}`),
];

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as { port: number };
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

test.use({ ignoreHTTPSErrors: true });

test("every route needs the token", async ({ request, stocked }) => {
  for (const path of ROUTES) {
    expect((await request.get(stocked.route(path))).status(), path).toBe(200);
    for (const query of ["", "?token=", "?token=wrong"]) {
      const refused = await request.get(new URL(path + query, stocked.url).href);
      expect(refused.status(), path + query).toBe(401);
      expect(await refused.text()).toMatch(/^This needs a token\.[^\n]*\n$/);
    }
  }
});

test("routes give what --json prints", async ({ request, stocked }) => {
  const get = async (path: string) => (await request.get(stocked.route(path))).json();
  expect(await get("/api/jobs")).toMatchObject({
    ...(await stocked.json("jobs")),
    next_before: null,
  });
  expect(await get(JOB)).toMatchObject(await stocked.json("show", "1"));
  const { trials } = await stocked.json("export", "2");
  const exported = (trial: object) =>
    Object.fromEntries(Object.entries(trial).filter(([key]) => key !== "knobs" && key !== "steps"));
  expect(trials).toMatchObject((await get("/api/jobs/2/trials")).trials.map(exported));
  expect(trials.slice(290)).toMatchObject(
    (await get("/api/jobs/2/trials?after=290")).trials.map(exported),
  );
  expect(exported(await get("/api/jobs/2/trials/10"))).toEqual(trials[9]);
});

test("a bad request is told its fault", async ({ request, stocked }) => {
  for (const [path, status, words] of [
    ["/api/jobs?limit=0", 400, "'limit' must be a whole number from 1 to 200"],
    ["/api/jobs?before=3x", 400, "'before' must be a whole number"],
    ["/api/jobs/99", 404, "there is no job 99"],
    [`${JOB}/trials/0`, 404, "job 1 has no finished trial 0"],
    [`${JOB}/trials/999999999/code`, 404, "job 1 has no finished trial 999999999"],
  ] as const) {
    const response = await request.get(stocked.route(path));
    expect([response.status(), await response.text()]).toEqual([
      status,
      expect.stringContaining(words),
    ]);
  }
});

test("the policy stops markup that would get into the page", async ({ context, stocked }) => {
  const page = await context.newPage();
  const response = await page.goto(stocked.url);
  expect(response?.headers()["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'sha256-[^ ]+';/,
  );
  await expect(page.evaluate(() => (document.body.innerHTML = "<b>"))).rejects.toThrow(
    "TrustedHTML",
  );
});

test("over TLS, the address ends with its token", async ({ page, site }) => {
  const listen = `127.0.0.1:${await freePort()}`;
  await site.run("tune-server", "--listen", listen, "--db", "jobs.db", "--setup");
  site.environment.TUNECTL_CA = site.path("server.crt");
  site.environment.TUNECTL_TOKEN = site.read("admin.token").toString().trim();
  await site.startServer(listen);
  site.write(
    "reader.token",
    await site.run("tunectl", "tokens", "add", "reader", "--role", "read"),
  );
  const { url } = await site.json("dashboard", "--token-file", "reader.token");
  expect(url).toMatch(/^https:/);

  await page.goto(url);
  await expect(page.getByText("No jobs yet")).toBeVisible();
  await site.json("tokens", "revoke", "reader");
  await expect(page.locator(".trouble")).toContainText("no longer takes this address's token");
});

test("a private server is started, shows its machine, and comes back where it was", async ({
  page,
  site,
}) => {
  const [line] = await once(site.start("tunectl", "dashboard", "--no-browser").stdout, "data");
  await page.goto(String(line).trim());
  await expect(page.getByText("No jobs yet")).toBeVisible();
  await page.getByRole("link", { name: "Workers" }).click();
  await expect(page.getByRole("row", { name: "This machine" })).toContainText("resting");

  const holder = () => Number(/\d+/.exec(site.read("home/tunectl.db.lock").toString())?.[0]);
  const killed = holder();
  process.kill(killed, "SIGKILL");
  await expect.poll(holder).not.toBe(killed);
  await page.getByRole("link", { name: "Kernels" }).click();
  await expect(page.getByText("No results yet")).toBeVisible();
});
