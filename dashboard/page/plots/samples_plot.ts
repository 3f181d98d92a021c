import * as Plot from "@observablehq/plot";

import { counted } from "../model/format";
import { QUANTITIES } from "../model/scores";
import type { Drawing } from "./chart";
import { logScale, ticksAcross, tips } from "./marks";

export interface Series {
  name: string;
  colour: string;
  samples: number[];
}

/** A row of dots for each series that has any. */
export function samplesPlot(all: Series[]): Drawing | string {
  const series = all.filter(({ samples }) => samples.length > 0);
  const dots = series.flatMap(({ name, colour, samples }) =>
    samples.map((x) => ({ x, y: name, colour })),
  );
  if (dots.length === 0) return "Nothing was timed.";
  const { label, format } = QUANTITIES.time;
  return {
    summary: series
      .map(({ name, samples }) => `${name}: ${counted(samples.length, "sample")}`)
      .join("; "),
    keys: [],
    options: (width) => ({
      height: 50 + 34 * series.length,
      marginTop: 8,
      marginLeft: 104,
      x: logScale(
        dots.map(({ x }) => x),
        label,
        format,
        ticksAcross(width - 80),
      ),
      y: { domain: series.map(({ name }) => name), label: null, tickSize: 0, grid: true },
      color: { type: "identity" },
      marks: [
        Plot.dot(dots, { x: "x", y: "y", r: 4, fill: "colour", fillOpacity: 0.6 }),
        tips(dots, ({ x }) => format(x)),
      ],
    }),
  };
}
