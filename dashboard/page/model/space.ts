// The geometry of a plane of the iteration space. A point is (y, x): the outer loop, then the inner.

import type { Axis, Form, Loop, Plane, Statement } from "../data/types";

/** Bounds every walk along an axis, which may be billions of iterations long. */
const LONGEST_WALK = 1 << 16;

export function evaluate(form: Form, y: number, x: number): number {
  let sum = form.constant + (form.factors[0] ?? 0) * y + (form.factors[1] ?? 0) * x;
  for (const { factor, of } of form.floors) sum += factor * Math.floor(evaluate(of, y, x));
  return sum / form.denominator;
}

/** "2t + i + 1" */
export function formula(form: Form, names: string[]): string {
  const terms: [number, string][] = [
    ...form.factors.map((factor, at): [number, string] => [factor, names[at] ?? "?"]),
    ...form.floors.map(({ factor, of }): [number, string] => [factor, `⌊${formula(of, names)}⌋`]),
    [form.constant, ""],
  ];
  const written = terms
    .filter(([factor]) => factor !== 0)
    .map(([factor, word], at) => {
      const sign = factor < 0 ? (at > 0 ? " − " : "−") : at > 0 ? " + " : "";
      return `${sign}${Math.abs(factor) === 1 && word ? "" : Math.abs(factor)}${word}`;
    });
  const sum = written.join("") || "0";
  return form.denominator === 1
    ? sum
    : `${written.length > 1 ? `(${sum})` : sum}/${form.denominator}`;
}

/** The forms of its loops at a point; undefined where the statement does not run there. */
export function timeAt(statement: Statement, y: number, x: number): Form[] | undefined {
  return statement.pieces.find(({ constraints }) =>
    constraints.every((bound) => evaluate(bound, y, x) >= 0),
  )?.time;
}

/** Which of a statement's loops tell one block of points from another. */
export type Cut = (loop: Loop) => boolean;
export const TILES: Cut = ({ kind }) => kind === "tiles";
export const REGISTER_TILES: Cut = ({ kind }) => kind === "tiles" || kind === "loop";

function blockOf(statement: Statement, time: Form[], cut: Cut, y: number, x: number): string {
  let key = "";
  statement.loops.forEach((loop, at) => {
    if (cut(loop) && time[at]) key += `${evaluate(time[at], y, x)},`;
  });
  return key;
}

/** The first point of the first row, or else the corner of the plane's box. */
export function firstPoint({ axes: [rows, columns], statements }: Plane): [number, number] {
  for (let x = columns.first; x <= Math.min(columns.last, columns.first + LONGEST_WALK); x++) {
    if (statements.some((statement) => timeAt(statement, rows.first, x))) return [rows.first, x];
  }
  return [rows.first, columns.first];
}

/** How far a whole tile reaches along each axis; undefined along one that is not tiled. */
export function tileExtents(statement: Statement): (number | undefined)[] {
  const time = statement.pieces[0]?.time ?? [];
  return [0, 1].map((axis) => {
    const blockAt = (at: number) => blockOf(statement, time, TILES, axis ? 0 : at, axis ? at : 0);
    const involves = (form: Form): boolean =>
      !!form.factors[axis] || form.floors.some(({ of }) => involves(of));
    if (!statement.loops.some((loop, at) => TILES(loop) && time[at] && involves(time[at])))
      return undefined;
    let start: number | undefined;
    for (let at = 1; at < LONGEST_WALK; at++) {
      if (blockAt(at) === blockAt(at - 1)) continue;
      if (start !== undefined) return at - start;
      start = at;
    }
    return undefined;
  });
}

/** Evenly spaced cells along an axis. Each is judged by its first point. */
export interface Range {
  first: number;
  step: number;
  cells: number;
}

/** Up to `length` iterations, from `start` if the axis is long enough, in at most `most` cells. */
export function rangeOf(axis: Axis, start: number, length: number, most = length): Range {
  const shown = Math.min(length, axis.last - axis.first + 1);
  const step = Math.ceil(shown / most);
  const first = Math.max(axis.first, Math.min(start, axis.last + 1 - shown));
  return { first, step, cells: Math.ceil(shown / step) };
}

export function endOf({ first, step, cells }: Range): number {
  return first + step * cells;
}

function holds(range: Range, value: number): boolean {
  return value >= range.first && value < endOf(range);
}

/** Two corners. The cell of a point reaches from it to the next. */
export type Span = [y1: number, x1: number, y2: number, x2: number];

/** The runs of cells, row by row, in which the statement runs. */
export function runsOf(statement: Statement, rows: Range, columns: Range): Span[] {
  const runs: Span[] = [];
  for (let y = rows.first; y < endOf(rows); y += rows.step) {
    let run: Span | undefined;
    for (let x = columns.first; x < endOf(columns); x += columns.step) {
      if (!timeAt(statement, y, x)) run = undefined;
      else if (run) run[3] = x + columns.step;
      else runs.push((run = [y, x, y + rows.step, x + columns.step]));
    }
  }
  return runs;
}

/** The sides between neighbouring cells whose keys differ. An undefined key has no sides. */
function sides(keyAt: (y: number, x: number) => unknown, rows: Range, columns: Range): Span[] {
  const found: Span[] = [];
  let above: unknown[] = [];
  // One cell more on every side shows whether the range's own border is an edge.
  for (let y = rows.first - rows.step; y <= endOf(rows); y += rows.step) {
    const row: unknown[] = [];
    for (let x = columns.first - columns.step; x <= endOf(columns); x += columns.step) {
      const key = keyAt(y, x);
      const differs = (other: unknown) => key !== undefined && other !== undefined && other !== key;
      if (holds(rows, y) && differs(row.at(-1))) found.push([y, x, y + rows.step, x]);
      if (holds(columns, x) && differs(above[row.length])) found.push([y, x, y, x + columns.step]);
      row.push(key);
    }
    above = row;
  }
  return found;
}

export function outlineOf(statement: Statement, rows: Range, columns: Range): Span[] {
  return sides((y, x) => timeAt(statement, y, x) !== undefined, rows, columns);
}

/** Where some statement passes from one block into another. */
export function edgesOf(statements: Statement[], cut: Cut, rows: Range, columns: Range): Span[] {
  return statements.flatMap((statement) => {
    const blockAt = (y: number, x: number) => {
      const time = timeAt(statement, y, x);
      return time && blockOf(statement, time, cut, y, x);
    };
    return sides(blockAt, rows, columns);
  });
}
