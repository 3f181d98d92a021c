import { execFileSync } from "node:child_process";

import { expect, test } from "@playwright/test";

import { applyCommand } from "../../page/model/apply_command";
import { binsOf, knobsOf } from "../../page/model/knobs";

test("the knobs with most values come first", () => {
  expect(
    knobsOf([
      { lanes: 8, tile: 64 },
      { lag: 1, lanes: 8, tile: 32 },
    ]),
  ).toEqual(["tile", "lag", "lanes"]);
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
