// Scales, colours and marks that the plots share.

import * as Plot from "@observablehq/plot";

import { trialHref } from "../address";
import type { Job, Trial } from "../data/types";
import type { Format } from "../model/format";
import type { Point } from "../model/scores";
import type { Key } from "./chart";

export const COLOURS = {
  trial: "var(--trial)",
  best: "var(--best)",
  original: "var(--original)",
  failure: "var(--failure)",
  text: "var(--text)",
  faint: "var(--muted)",
};

export function seriesColour(index: number): string {
  return `var(--series-${index % 5})`;
}

export function extentOf(values: number[]): [number, number] {
  return [
    values.reduce((a, b) => Math.min(a, b), Infinity),
    values.reduce((a, b) => Math.max(a, b), -Infinity),
  ];
}

/** Round values, as many as fit: the same few in each decade, or else evenly spaced. */
export function logTicks(low: number, high: number, most: number): number[] {
  const within = (values: number[]) => values.filter((value) => value >= low && value <= high);
  const sequence = (first: number, last: number) =>
    Array.from({ length: last - first + 1 }, (_, index) => first + index);
  const powers = sequence(Math.floor(Math.log10(low)), Math.ceil(Math.log10(high)));
  if (high / low < 2.5) {
    // Labels have three digits.
    const finest = 10 ** (Math.floor(Math.log10(high)) - 2);
    const steps = [1, 2, 5, 10, 20, 50, 100, 200].map((factor) => factor * finest);
    const step = steps.find((one) => (high - low) / one < most) ?? 500 * finest;
    return within(sequence(Math.floor(low / step), Math.ceil(high / step)).map((n) => n * step));
  }
  const choices = [[1, 1.5, 2, 3, 5, 7], [1, 2, 3, 5], [1, 2, 5], [1, 3], [1]].map((factors) =>
    within(powers.flatMap((power) => factors.map((factor) => factor * 10 ** power))),
  );
  const decades = choices.at(-1) ?? [];
  const stride = Math.ceil(decades.length / most);
  return (
    choices.find(({ length }) => length <= most) ?? decades.filter((_, at) => at % stride === 0)
  );
}

/** Around the values, which must be above zero, with a margin. */
export function logScale(
  values: number[],
  label: string,
  format: Format,
  ticks = 6,
): Plot.ScaleOptions {
  const [least, most] = extentOf(values);
  const margin = Math.max((most / least) ** 0.06, 1.02);
  const domain = [least / margin, most * margin] as const;
  return {
    type: "log",
    domain,
    label,
    grid: true,
    tickSize: 0,
    tickPadding: 6,
    ticks: logTicks(...domain, ticks),
    tickFormat: (value: number) => format(value, true),
  };
}

export function ticksAcross(width: number): number {
  return Math.max(3, Math.floor(width / 80));
}

export function svgElement(name: string, attributes: Record<string, string | number>): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  return element;
}

const MOST_PATHS = 100;
/** In a crowd, each square of two pixels takes so many points. More would barely darken it. */
const MOST_LAYERS = 3;
const GRID = 1024;

/**
 * A dot or a cross for each point. An element for each would take seconds in a large job, so they
 * share a few paths, which still darken where they overlap.
 */
export function cloud(points: Point[], shape: "dot" | "cross", label: string): Plot.RenderFunction {
  return (_, { x, y }) => {
    const isCrowded = points.length > 1000;
    const figure = shape === "dot" ? "h0" : "m-3-3l6 6m0-6l-6 6";
    const paths: string[] = [];
    const layers = new Uint8Array(isCrowded ? GRID * GRID : 0);
    points.forEach((point, at) => {
      const [left, top] = [x?.(point.x) as number, y?.(point.y) as number];
      if (isCrowded) {
        const cell = (top >> 1) * GRID + (left >> 1);
        if (layers[cell] === MOST_LAYERS) return;
        layers[cell] = (layers[cell] ?? 0) + 1;
      }
      const path = at % MOST_PATHS;
      paths[path] =
        `${paths[path] ?? ""}M${Math.round(left * 4) / 4},${Math.round(top * 4) / 4}${figure}`;
    });
    const group = svgElement("g", {
      "aria-label": `${points.length} ${label}`,
      fill: "none",
      stroke: shape === "dot" ? COLOURS.trial : COLOURS.failure,
      "stroke-width": shape === "cross" ? 1.5 : isCrowded ? 3 : 6.5,
      "stroke-linecap": isCrowded ? "square" : "round",
      "stroke-opacity": isCrowded ? 0.3 : 0.6,
    });
    group.append(...paths.map((d) => svgElement("path", { d })));
    return group;
  };
}

/** Words for the point under the pointer. They are only made once it is there. */
export function tips<Datum extends { x: unknown; y: unknown }>(
  data: Datum[],
  describe: (datum: Datum) => string,
): Plot.Markish {
  const title = (at: number) => (data[at] ? describe(data[at]) : "");
  return Plot.tip(
    data,
    Plot.pointer({ x: "x", y: "y", title: (_: Datum, at: number) => at, format: { title } }),
  );
}

export function bestMark(points: Point[], job: Job): Plot.Markish {
  const best = points.filter(({ trial }) => trial.number === job.best_trial);
  return Plot.dot(best, { x: "x", y: "y", r: 7, stroke: COLOURS.best, strokeWidth: 2.5 });
}

export function bestKeys(job: Job): Key[] {
  const label = job.best?.confirmed ? "Winner" : "Leader";
  return job.best_trial ? [{ label, colour: COLOURS.best, shape: "ring" }] : [];
}

export function openTrial(job: Job): (datum: unknown) => void {
  return (datum) => {
    location.hash = trialHref(job.job_id, (datum as { trial: Trial }).trial.number);
  };
}
