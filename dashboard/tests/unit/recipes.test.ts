import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

import { expect, test } from "@playwright/test";

import type { Trial } from "../../page/data/types";
import { applyCommand } from "../../page/model/apply_command";
import { binsOf, knobsOf, settingsOf } from "../../page/model/knobs";
import { parseStep } from "../../page/model/recipe";
import { inWords } from "../../page/model/recipe_words";

const words = (step: string) => inWords(parseStep(step));

test("every step in the manual has words, which keep its numbers", () => {
  const manual = readFileSync("../docs/recipes.md", "utf8");
  const steps = [...manual.matchAll(/^\| `(\w+\(.*?\))` \|/gm)].map(([, step]) =>
    step.replace("\\|", "|"),
  );
  expect(steps.length).toBeGreaterThan(20);
  for (const step of steps) {
    expect(words(step), step).not.toMatch(/undefined|\s\s|\s$/);
    for (const number of step.replace(/\[\d+\]/g, "").match(/\b\d+/g) ?? []) {
      expect(words(step), step).toContain(number);
    }
  }
});

test("steps read as sentences", () => {
  expect(words("tile(S1: k=256, i=96)")).toBe(
    "Cut S1's loops into tiles of 256 along k and 96 along i",
  );
  expect(words("schedule(S0: t, [0], i | S1: t, [1], i + 1)")).toBe(
    "Order S0 by (t, i) and S1 by (t, i + 1)",
  );
  expect(words("stage(a, at=S0.j.1)")).toBe(
    "Work on a dense copy of a, made in each iteration of S0's tile loop j.1",
  );
  expect(words("constructor(S0)")).toBeUndefined();
});

test("tile sizes and offsets are knobs", () => {
  const recipes = [
    "v1:shift(S1: j=-2); tile(S0: i=64); tile(S0: i=8); jam(S0.i, 4, lag=2); offsets(S0: 1, 6)",
    "tile(S0: i=32); vector(S0.j, 8); pack(a, at=S0)",
  ];
  const settings = settingsOf(recipes.map((recipe) => ({ recipe }) as Trial));
  expect(Object.fromEntries(settings[0])).toEqual({
    "offset of S1.j": -2,
    "tile of S0.i": 64,
    "tile of S0.i, level 2": 8,
    "copies of S0.i": 4,
    "lag of S0.i": 2,
    "hole 1 of S0": 1,
    "hole 2 of S0": 6,
  });
  expect(Object.fromEntries(settings[1])).toEqual({ "tile of S0.i": 32, "lanes of S0.j": 8 });
  expect(knobsOf(settings)[0]).toBe("tile of S0.i");
});

test("values share bins only where there are too many", () => {
  expect(binsOf([64, 8, 8, 128], 3).labels).toEqual(["8", "64", "128"]);
  const bins = binsOf([1, 2, 3, 4, 5, undefined], 4);
  expect(bins.labels).toEqual(["none", "1–2", "3–4", "5"]);
  expect([4, undefined].map(bins.labelOf)).toEqual(["3–4", "none"]);
});

test.describe("a shell sees the apply command as", () => {
  const wordsOf = (command: string, file = "a.c") => {
    const line = applyCommand({ command, file, function: "f" }, "jam(S0.i, 2); unroll(S0.k)");
    return execFileSync("sh", ["-c", `tunectl() { printf '%s\\0' "$@"; }; ${line}`], {
      encoding: "utf8",
    })
      .split("\0")
      .slice(0, -1);
  };
  const recipe = ["--recipe", "jam(S0.i, 2); unroll(S0.k)"];

  test("the words that were submitted", () => {
    expect(wordsOf(String.raw`tunectl submit 'it'\''s $x.c' -D N=4`)).toEqual([
      "apply",
      "it's $x.c",
      "-D",
      "N=4",
      ...recipe,
    ]);
  });

  test("the file and function, where the submitter sent more than words", () => {
    for (const extra of ["; echo x", " $(echo x)", " `echo x`", "\necho x", " '", " \\", " *"]) {
      expect(wordsOf(`tunectl submit a.c${extra}`, "-it's.c")).toEqual([
        "apply",
        "./-it's.c",
        "--function",
        "f",
        ...recipe,
      ]);
    }
  });
});
