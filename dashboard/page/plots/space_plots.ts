import * as Plot from "@observablehq/plot";

import type { Plane } from "../data/types";
import { whole } from "../model/format";
import {
  edgesOf,
  endOf,
  firstPoint,
  type Range,
  outlineOf,
  rangeOf,
  REGISTER_TILES,
  runsOf,
  type Span,
  tileExtents,
  TILES,
  timeAt,
} from "../model/space";
import type { Drawing, Key } from "./chart";
import { COLOURS, seriesColour, svgElement, ticksAcross } from "./marks";

const MOST_CELLS = 240;
const MOST_TILES = 12;
const MARGINS = { marginTop: 28, marginRight: 20, marginBottom: 40, marginLeft: 48 };
const HEIGHT = 340;

export type Corner = [y: number, x: number];

/** One path for all. A cell is drawn around its point, and so starts half an iteration before it. */
function spans(
  all: Span[],
  as: "boxes" | "lines",
  attributes: Record<string, string | number>,
): Plot.RenderFunction {
  return (_, scales) => {
    const d = all.map(([y1, x1, y2, x2]) => {
      const [top, bottom] = [y1, y2].map((y) => scales.y?.(y - 0.5) as number);
      const [left, right] = [x1, x2].map((x) => scales.x?.(x - 0.5) as number);
      return as === "boxes"
        ? `M${left},${top}H${right}V${bottom}H${left}z`
        : `M${left},${top}L${right},${bottom}`;
    });
    return svgElement("path", {
      d: d.join(""),
      fill: "none",
      "stroke-linecap": "square",
      ...attributes,
    });
  };
}

function frame({ axes }: Plane, rows: Range, columns: Range, width: number): Plot.PlotOptions {
  const scale = (range: Range, label: string, ticks: number) => ({
    domain: [range.first - 0.5, endOf(range) - 0.5],
    label,
    labelArrow: false,
    ticks: Math.min(ticks, range.cells),
    tickFormat: (value: number) => (Number.isInteger(value) ? whole(value) : ""),
  });
  return {
    ...MARGINS,
    height: HEIGHT,
    x: scale(columns, `Iterations of the inner loop, ${axes[1].loop} →`, ticksAcross(width)),
    y: { ...scale(rows, `↓ Iterations of the outer loop, ${axes[0].loop}`, 6), reverse: true },
  };
}

export function closeUpRanges({ axes }: Plane, [y, x]: Corner): [Range, Range] {
  return [rangeOf(axes[0], y, 16), rangeOf(axes[1], x, 32)];
}

function hasTiles(plane: Plane): boolean {
  return plane.statements.some((statement) => tileExtents(statement).some(Boolean));
}

const TILE_KEY: Key = { label: "Edge of a tile", colour: COLOURS.text, shape: "line" };

/** The whole plane, or as much of it as leaves its tiles large enough to see. */
export function overviewPlot(
  plane: Plane,
  corner: Corner,
  moveTo: (corner: Corner) => void,
): Drawing {
  const { axes, statements } = plane;
  const extents = statements[0] ? tileExtents(statements[0]) : [];
  const start = firstPoint(plane);
  const [rows, columns] = axes.map((axis, at) => {
    const length = MOST_TILES * (extents[at] ?? Infinity);
    const [from = 0, wanted = 0] = [start[at], corner[at]];
    const holdsCorner = wanted >= from && wanted < from + length;
    return rangeOf(axis, holdsCorner ? from : Math.round(wanted - length / 2), length, MOST_CELLS);
  }) as [Range, Range];
  const [near, across] = closeUpRanges(plane, corner);
  const every = ({ first, step, cells }: Range) =>
    Array.from({ length: 25 }, (_, at) => first + Math.round((at * step * cells) / 25));
  const targets = every(rows).flatMap((y) => every(columns).map((x): Corner => [y, x]));
  const marks = [
    spans(
      statements.flatMap((statement) => runsOf(statement, rows, columns)),
      "boxes",
      { fill: COLOURS.trial, "fill-opacity": 0.12 },
    ),
    spans(edgesOf(statements, TILES, rows, columns), "lines", { stroke: COLOURS.text }),
    ...statements.map((statement, at) =>
      spans(outlineOf(statement, rows, columns), "lines", {
        stroke: seriesColour(at),
        "stroke-width": 2,
      }),
    ),
    spans([[near.first, across.first, endOf(near), endOf(across)]], "boxes", {
      stroke: COLOURS.failure,
      "stroke-width": 2,
    }),
  ];
  return {
    summary: `The loops ${axes[0].loop} and ${axes[1].loop}, with their tiles`,
    keys: [
      ...statements.map(({ name }, at): Key => ({
        label: name,
        colour: seriesColour(at),
        shape: "line",
      })),
      ...(hasTiles(plane) ? [TILE_KEY] : []),
      { label: "The close-up; click to move it", colour: COLOURS.failure, shape: "line" },
    ],
    onPick: (target) => moveTo(target as Corner),
    options: (width) => ({
      ...frame(plane, rows, columns, width),
      marks: [
        ...marks,
        Plot.dot(targets, Plot.pointer({ x: "1", y: "0", r: 3, fill: COLOURS.failure })),
      ],
    }),
  };
}

/** A dot for each instance. Those of statements that run at one point stand side by side. */
export function closeUpPlot(plane: Plane, corner: Corner): Drawing {
  const { statements } = plane;
  const [rows, columns] = closeUpRanges(plane, corner);
  const perSide = Math.ceil(Math.sqrt(statements.length));
  const lines = Math.ceil(statements.length / perSide);
  const nudge = (place: number, count: number) => ((place + 0.5) / count - 0.5) * 0.7;
  const dots: { x: number; y: number; colour: string }[] = [];
  statements.forEach((statement, at) => {
    const [down, right] = [nudge(Math.floor(at / perSide), lines), nudge(at % perSide, perSide)];
    for (let y = rows.first; y < endOf(rows); y++) {
      for (let x = columns.first; x < endOf(columns); x++) {
        if (timeAt(statement, y, x))
          dots.push({ x: x + right, y: y + down, colour: seriesColour(at) });
      }
    }
  });
  const blocked = statements.filter(({ loops }) => !loops.every(REGISTER_TILES));
  const tileEdges = edgesOf(statements, TILES, rows, columns);
  return {
    summary: `A close-up with ${dots.length} instances of statements`,
    keys: [
      ...statements.map(({ name }, at) => ({ label: name, colour: seriesColour(at) })),
      ...(blocked.length > 0
        ? [{ label: "Edge of a register tile", colour: COLOURS.faint, shape: "line" } as const]
        : []),
      ...(tileEdges.length > 0 ? [TILE_KEY] : []),
    ],
    options: (width) => ({
      ...frame(plane, rows, columns, width),
      color: { type: "identity" },
      marks: [
        spans(edgesOf(blocked, REGISTER_TILES, rows, columns), "lines", {
          stroke: COLOURS.faint,
          "stroke-width": 0.7,
          "aria-label": "register tiles",
        }),
        spans(tileEdges, "lines", { stroke: COLOURS.text, "stroke-width": 2 }),
        Plot.dot(dots, {
          x: "x",
          y: "y",
          fill: "colour",
          r: Math.min(3, width / columns.cells / perSide / 3.6),
        }),
      ],
    }),
  };
}
