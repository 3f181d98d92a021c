import * as Plot from "@observablehq/plot";

import type { Job, Roofline } from "../data/types";
import { inUnit, plain } from "../model/format";
import type { Drawing, Key } from "./chart";
import { COLOURS, logScale, seriesColour, ticksAcross, tips } from "./marks";

const rate = inUnit("op/s");
const bandwidth = inUnit("B/s");

/** Where loads into a cache come from. Caches count from 0. */
export function sourceOfLoads(roofline: Roofline, cache: number): string {
  return cache === roofline.roof.bytes_per_second.length - 1 ? "memory" : `L${cache + 2}`;
}

/** Each measured form has a mark for each cache that it loads into. */
function marksOf(roofline: Roofline) {
  const { operations } = roofline;
  return (["original", "best"] as const).flatMap((form) => {
    const { seconds, estimate } = roofline[form] ?? {};
    if (!seconds || !estimate) return [];
    return estimate.bytes
      .map((bytes, cache) => ({ form, cache, x: operations / bytes, y: operations / seconds }))
      .filter(({ x }) => Number.isFinite(x));
  });
}

/** Those below the arithmetic's ceiling. A form's own order may have a longer chain than the least. */
function chainsOf(roofline: Roofline, peak: number): { label: string; limit: number }[] {
  const orders = [
    ["Dependence chain", roofline.any_order],
    ["The original's dependence chain", roofline.original.estimate],
    ["The best's dependence chain", roofline.best?.estimate],
  ] as const;
  return orders
    .map(([label, order]) => ({
      label,
      limit: roofline.operations / (order?.ceiling_seconds.chain ?? 0),
    }))
    .filter(
      ({ limit }, at, all) => limit < peak && all.findIndex((one) => one.limit === limit) === at,
    );
}

export function rooflinePlot(job: Job): Drawing | string {
  const { roofline } = job;
  if (!roofline) {
    return "The worker gave no roof or no counts for this job. Try `tunectl analyze`, which has more time.";
  }
  const { operations, any_order: bound } = roofline;
  if (bound.ceiling_seconds.arithmetic === 0) {
    return "The kernel has no arithmetic that every call is sure to do, so it has no place on a roofline.";
  }
  const peak = operations / bound.ceiling_seconds.arithmetic;
  const chains = chainsOf(roofline, peak);
  const slopes = roofline.roof.bytes_per_second;
  const marks = marksOf(roofline);
  const speeds = [...new Map(marks.map((mark) => [mark.form, mark])).values()];
  const bounds = bound.bytes
    .map((bytes, cache) => ({ cache, x: operations / bytes }))
    .filter(({ x }) => Number.isFinite(x));
  const xs = [
    ...[...marks, ...bounds].map(({ x }) => x),
    ...slopes.flatMap((slope) => [peak / slope, peak / slope / 4]),
  ];
  const ys = [
    peak * 1.2,
    peak / 10,
    ...chains.map(({ limit }) => limit),
    ...marks.flatMap(({ y }) => [y, y / 1.6]),
  ];
  const colour = ({ cache }: { cache: number }) => seriesColour(cache);
  const keys: Key[] = [
    { label: `Arithmetic, ${rate(peak)}`, colour: COLOURS.text, shape: "line" },
    ...chains.map(({ label, limit }): Key => ({
      label: `${label}, ${rate(limit)}`,
      colour: COLOURS.faint,
      shape: "line",
    })),
    ...slopes.map((slope, cache): Key => ({
      label: `From ${sourceOfLoads(roofline, cache)}, ${bandwidth(slope)}`,
      colour: seriesColour(cache),
      shape: "line",
    })),
    { label: "I/O bound: no order lies to its right", colour: COLOURS.faint, shape: "dashes" },
  ];
  return {
    summary: `Roofline: ${speeds.map(({ form, y }) => `the ${form} at ${rate(y)}`).join(", ")}`,
    keys,
    options: (width) => {
      const x = logScale(xs, "Operations per byte loaded, estimated", plain, ticksAcross(width));
      const y = logScale(ys, "Operations per second", inUnit(""));
      const [left = 0, right = 0] = x.domain as number[];
      const roofs = slopes.map((slope, cache) => ({
        cache,
        x1: left,
        y1: left * slope,
        x2: peak / slope,
        y2: peak,
      }));
      const below = { y: "y", frameAnchor: "right", lineAnchor: "top", dy: 10 } as const;
      return {
        x,
        y,
        color: { type: "identity" },
        r: { type: "identity" },
        marks: [
          Plot.ruleX(bounds, { x: "x", stroke: colour, strokeDasharray: "5 4" }),
          Plot.link(roofs, {
            x1: "x1",
            y1: "y1",
            x2: "x2",
            y2: "y2",
            stroke: colour,
            strokeWidth: 2,
            clip: true,
          }),
          Plot.ruleY([peak], { x1: peak / Math.max(...slopes), x2: right, strokeWidth: 2 }),
          Plot.ruleY(chains, {
            y: "limit",
            stroke: COLOURS.faint,
            strokeWidth: 2,
            ariaLabel: "label",
          }),
          Plot.ruleY(speeds, { y: "y", stroke: COLOURS.faint, strokeDasharray: "1 3" }),
          Plot.text(speeds, {
            ...below,
            text: ({ form, y: speed }: { form: string; y: number }) => `${form}, ${rate(speed)}`,
            fill: COLOURS.text,
            stroke: "var(--card)",
            strokeWidth: 5,
          }),
          Plot.dot(marks, {
            x: "x",
            y: "y",
            // Marks often coincide, and each should show around the next.
            r: ({ cache }: { cache: number }) => 4 + 2 * (slopes.length - 1 - cache),
            symbol: ({ form }: { form: string }) => (form === "best" ? "circle" : "square"),
            fill: colour,
            stroke: "var(--card)",
          }),
          tips(
            marks,
            (mark) =>
              `The ${mark.form}: ${rate(mark.y)}\n${plain(mark.x)} per byte from ${sourceOfLoads(roofline, mark.cache)}`,
          ),
        ],
      };
    },
  };
}
