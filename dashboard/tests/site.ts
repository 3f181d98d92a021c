// A folder in which tests run the real programs.

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

import { expect } from "@playwright/test";

const build = resolve(process.env.TUNECTL_BUILD ?? "../build");

/** Any tuning speeds it up by far more than a busy machine can hide. */
export const MATMUL = `// tune: size(n=256)
void matmul(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}
`;

/** The worker's own Clang, so that these tests do not depend on the machine's `cc`. */
export const WORKERS_CLANG = ["--cc", ""];

export class Site {
  readonly folder = mkdtempSync(join(tmpdir(), "tunectl-"));
  readonly environment: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    XDG_RUNTIME_DIR: this.folder,
    TUNECTL_HOME: this.path("home"),
    // An empty tree, so that no machine has energy to read.
    TUNECTL_SYSFS: this.path("sys"),
  };
  /** The dashboard's address, with its token. */
  url = "";
  private readonly running = new Set<ChildProcess>();
  private server?: ChildProcess;

  path(name: string) {
    return join(this.folder, name);
  }

  write(name: string, bytes: string | Buffer) {
    writeFileSync(this.path(name), bytes);
  }

  read(name: string) {
    return readFileSync(this.path(name));
  }

  /** Resolves to its standard output, and rejects unless it succeeds. */
  async run(program: string, ...words: string[]) {
    const env = { ...this.environment, PATH: `${build}/bin:${build}/tests:${process.env.PATH}` };
    const options = { cwd: this.folder, env, encoding: "buffer", maxBuffer: Infinity } as const;
    return (await promisify(execFile)(program, words, options)).stdout;
  }

  async json(...words: string[]) {
    return JSON.parse((await this.run("tunectl", ...words, "--json")).toString());
  }

  start(program: string, ...words: string[]) {
    const child = spawn(join(build, "bin", program), words, {
      cwd: this.folder,
      env: this.environment,
      stdio: "pipe",
    });
    child.stderr.resume();
    this.running.add(child);
    child.on("exit", () => this.running.delete(child));
    return child;
  }

  async stop(child?: ChildProcess, signal: NodeJS.Signals = "SIGTERM") {
    if (!child || !this.running.has(child)) return;
    child.kill(signal);
    await once(child, "exit");
  }

  /** Started again, it has the same address. */
  async startServer(listen = `unix:${this.path("socket")}`) {
    const http = `127.0.0.1:${this.url ? new URL(this.url).port : 0}`;
    this.environment.TUNECTL_SERVER = listen;
    this.server = this.start("tune-server", "--listen", listen, "--db", "jobs.db", "--http", http);
    await expect(async () => {
      this.url = (await this.json("dashboard")).url;
    }).toPass();
  }

  stopServer(signal?: NodeJS.Signals) {
    return this.stop(this.server, signal);
  }

  startWorker() {
    return this.start("tune-worker", "--server", this.environment.TUNECTL_SERVER ?? "");
  }

  /** Tunes MATMUL as job 1, and leaves the server running. */
  async tune() {
    this.write("matmul.c", MATMUL);
    await this.startServer();
    const worker = this.startWorker();
    await this.json("submit", "matmul.c", ...WORKERS_CLANG, "--trials", "4", "--budget", "1h");
    await this.stop(worker);
  }

  /** Adds made-up copies of job 1, as seed.cc describes. */
  async seed(jobs: number, trials: number, trait = "") {
    await this.stopServer();
    await this.run("dashboard_seed", "jobs.db", String(jobs), String(trials), trait);
    await this.startServer();
  }

  /** The address of a route, with the token. */
  route(path: string) {
    const url = new URL(path, this.url);
    url.searchParams.set("token", new URL(this.url).searchParams.get("token") ?? "");
    return url.href;
  }

  async close() {
    for (const child of [...this.running].reverse()) await this.stop(child);
    // A private server may still be on its way out.
    rmSync(this.folder, { recursive: true, maxRetries: 10 });
  }
}
