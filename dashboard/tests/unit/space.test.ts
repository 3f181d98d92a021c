import { expect, test } from "@playwright/test";

import type { Form, Statement } from "../../page/data/types";
import {
  edgesOf,
  formula,
  outlineOf,
  rangeOf,
  runsOf,
  tileExtents,
  TILES,
} from "../../page/model/space";

const sum = (y: number, x: number, constant = 0, denominator = 1): Form => ({
  factors: [y, x],
  constant,
  floors: [],
  denominator,
});
const floor = (of: Form): Form => ({ ...sum(0, 0), floors: [{ factor: 1, of }] });

/** 0 <= x <= y, in tiles of 2 along x. */
const triangle = {
  loops: [{ kind: "tiles" }, { kind: "loop" }, { kind: "loop" }],
  pieces: [
    { constraints: [sum(0, 1), sum(1, -1)], time: [floor(sum(0, 1, 0, 2)), sum(1, 0), sum(0, 1)] },
  ],
} as Statement;
const four = { first: 0, step: 1, cells: 4 };

test("a triangle's rows and tiles", () => {
  expect(runsOf(triangle, four, four)).toEqual([0, 1, 2, 3].map((y) => [y, 0, y + 1, y + 1]));
  expect(edgesOf([triangle], TILES, four, four)).toEqual([
    [2, 2, 3, 2],
    [3, 2, 4, 2],
  ]);
  expect(tileExtents(triangle)).toEqual([undefined, 2]);
});

test("an outline stays open where the shape goes on", () => {
  const [rows, columns] = [
    { ...four, first: 5, cells: 1 },
    { ...four, cells: 2 },
  ];
  expect(outlineOf(triangle, rows, columns)).toEqual([[5, 0, 6, 0]]);
});

test("a range stays on its axis, in a bounded number of cells", () => {
  const axis = { loop: "i", first: -5, last: 994 };
  expect(rangeOf(axis, 990, 32)).toEqual({ first: 963, step: 1, cells: 32 });
  expect(rangeOf(axis, 0, Infinity, 240)).toEqual({ first: -5, step: 5, cells: 200 });
});

test("forms are written as sums", () => {
  expect(formula(sum(2, -1, 1), ["t", "i"])).toBe("2t − i + 1");
  expect(formula(floor(sum(-1, 1, 0, 8)), ["i", "j"])).toBe("⌊(−i + j)/8⌋");
  expect(formula(sum(0, 0), ["i", "j"])).toBe("0");
});
