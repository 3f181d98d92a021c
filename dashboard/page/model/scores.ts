import type { Job, Objective, Readings, Trial } from "../data/types";
import { amount, type Format, inUnit, joules, seconds } from "./format";

export interface Quantity {
  /** With its unit, for an axis. */
  label: string;
  noun: string;
  format: Format;
  /** What a worker must be able to read, besides time. */
  metric?: "joules" | "stall_cycles";
}

export const QUANTITIES: Record<Objective, Quantity> = {
  time: { label: "Seconds per call", noun: "time", format: seconds },
  energy: { label: "Joules per call", noun: "energy", format: joules, metric: "joules" },
  edp: {
    label: "Joule-seconds per call",
    noun: "energy × time",
    format: inUnit("J·s"),
    metric: "joules",
  },
  stalls: {
    label: "Stall cycles per call",
    noun: "stalls",
    format: amount,
    metric: "stall_cycles",
  },
};

type Measured = Readings & { seconds: number | null; drift?: number };

/** Lower is better. It is corrected for drift as the search's is, in proto/objective.cc. */
export function scoreOf(measured: Measured | null, objective: Objective): number | undefined {
  if (measured?.seconds == null) return undefined;
  const drift = measured.drift ?? 1;
  const value = measured[QUANTITIES[objective].metric ?? "seconds"];
  if (value == null) return undefined;
  return drift * value * (objective === "edp" ? drift * measured.seconds : 1);
}

/** How many times better than the original a trial was in the search. */
export function gainOf(trial: Trial, job: Job): number | undefined {
  const before = scoreOf(job.search_baseline, job.objective);
  const after = scoreOf(trial, job.objective);
  return before && after ? before / after : undefined;
}

export function gainName(job: Job): string {
  return job.objective === "time" ? "Speed-up" : `Gain in ${QUANTITIES[job.objective].noun}`;
}

export interface Point {
  trial: Trial;
  x: number;
  y: number;
}

type Reader = (trial: Trial) => number | undefined;

/** Of the trials that have both values above zero, which logarithmic axes can show. */
export function pointsOf(trials: Trial[], xOf: Reader, yOf: Reader): Point[] {
  const points: Point[] = [];
  for (const trial of trials) {
    const [x, y] = [xOf(trial), yOf(trial)];
    if (x && y) points.push({ trial, x, y });
  }
  return points;
}

/** From left to right, each point that lies below all before it. */
export function frontOf(points: Point[]): Point[] {
  const front: Point[] = [];
  for (const point of [...points].sort((a, b) => a.x - b.x || a.y - b.y)) {
    if (point.y < (front.at(-1)?.y ?? Infinity)) front.push(point);
  }
  return front;
}

/** Equal values share the mean of their places. */
function ranksOf(values: number[]): number[] {
  const sorted = Float64Array.from(values).sort();
  const ranks = new Map<number, number>();
  let first = 0;
  sorted.forEach((value, place) => {
    if (value === sorted[place + 1]) return;
    ranks.set(value, (first + place) / 2);
    first = place + 1;
  });
  return values.map((value) => ranks.get(value) ?? 0);
}

/** Spearman's. Undefined for fewer than three points, or where x or y is constant. */
export function rankCorrelation(points: Point[]): number | undefined {
  const mean = (points.length - 1) / 2;
  const [xs, ys] = [ranksOf(points.map(({ x }) => x)), ranksOf(points.map(({ y }) => y))];
  const product = (a: number[], b: number[]) =>
    a.reduce((sum, value, index) => sum + (value - mean) * ((b[index] ?? mean) - mean), 0);
  const spread = Math.sqrt(product(xs, xs) * product(ys, ys));
  return points.length > 2 && spread > 0 ? product(xs, ys) / spread : undefined;
}
