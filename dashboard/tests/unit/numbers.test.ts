import { expect, test } from "@playwright/test";

import { amount, duration, joules, seconds, times } from "../../page/model/format";
import { frontOf, type Point, rankCorrelation, scoreOf } from "../../page/model/scores";
import { logTicks } from "../../page/plots/marks";

const pointsAt = (...pairs: number[][]) => pairs.map(([x, y]) => ({ x, y }) as Point);

test("quantities have three digits and a unit", () => {
  expect([0.0042149, 0.9996, 0.001, 1234, 0].map((value) => seconds(value))).toEqual([
    "4.21 ms",
    "1.00 s",
    "1.00 ms",
    "1230 s",
    "0 s",
  ]);
  expect([seconds(2e-5, true), joules(1500), amount(999_600), times(12)]).toEqual([
    "20 µs",
    "1.50 kJ",
    "1.00 M",
    "12.0×",
  ]);
  expect([59.6, 200, 7300].map(duration)).toEqual(["60 s", "3 min 20 s", "2 h 1 min"]);
});

test("any range gets a few ticks, each with its own label", () => {
  for (let low = 1e-7; low < 1e3; low *= 1.37) {
    for (const ratio of [1.04, 1.3, 2, 2.4, 2.6, 4.1, 8, 30, 80, 1e4, 1e9]) {
      const ticks = logTicks(low, low * ratio, 6);
      const isSound =
        ticks.length >= 2 &&
        ticks.length <= 6 &&
        ticks.every((tick) => tick >= low && tick <= low * ratio) &&
        new Set(ticks.map((tick) => seconds(tick, true))).size === ticks.length;
      if (!isSound) expect({ low, ratio, ticks }).toBeUndefined();
    }
  }
});

test("scores follow drift, and a missing one is never zero", () => {
  const trial = { seconds: 3, joules: 5, drift: 2 };
  expect(
    (["time", "energy", "edp", "stalls"] as const).map((objective) => scoreOf(trial, objective)),
  ).toEqual([6, 10, 60, undefined]);
  expect(scoreOf({ seconds: null }, "time")).toBeUndefined();
});

test("the front has the points that none beats in both", () => {
  expect(frontOf(pointsAt([3, 1], [1, 6], [1, 5], [2, 5], [4, 2]))).toEqual(
    pointsAt([1, 5], [3, 1]),
  );
});

test("rank correlation shares ranks among ties", () => {
  expect(rankCorrelation(pointsAt([1, 900], [20, 80], [100, 7]))).toBe(-1);
  expect(rankCorrelation(pointsAt([1, 1], [1, 2], [2, 3]))).toBeCloseTo(Math.sqrt(3) / 2);
  expect(rankCorrelation(pointsAt([1, 1], [1, 2], [1, 3]))).toBeUndefined();
});
