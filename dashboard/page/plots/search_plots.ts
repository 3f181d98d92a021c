// Plots with a point for each trial. Each gives, in place of a drawing, the reason that it has none.

import * as Plot from "@observablehq/plot";

import { hasEnded, type Snapshot } from "../data/follow_job";
import type { Job, Objective, Trial } from "../data/types";
import { amount, counted, sentence, spaced, whole } from "../model/format";
import {
  frontOf,
  type Point,
  pointsOf,
  QUANTITIES,
  rankCorrelation,
  scoreOf,
} from "../model/scores";
import type { Drawing } from "./chart";
import {
  bestKeys,
  bestMark,
  cloud,
  COLOURS,
  extentOf,
  logScale,
  openTrial,
  ticksAcross,
  tips,
} from "./marks";

const XY = { x: "x", y: "y" };
const TRIAL_KEY = { label: "Trial", colour: COLOURS.trial };

export function whyNoTrials(job: Job): string {
  if (job.pruned) return "Its trials are no longer kept.";
  return hasEnded(job) ? "No trial was measured." : "No trial has been measured yet.";
}

export function whyMissing(job: Job, metric: string): string | undefined {
  const reason = job.unavailable[metric];
  if (reason === undefined) return undefined;
  const remedy = job.remedies[metric];
  return `Not measured: ${reason}.${remedy ? `\nTo measure it: ${remedy}.` : ""}`;
}

export function progressPlot({ job, trials }: Snapshot): Drawing | string {
  const { label, format } = QUANTITIES[job.objective];
  const original = scoreOf(job.search_baseline, job.objective);
  if (!original || trials.length === 0) return whyNoTrials(job);
  const points = pointsOf(
    trials,
    (trial) => trial.finished_at_seconds,
    (trial) => scoreOf(trial, job.objective),
  );
  const [least, most] = extentOf([original, ...points.map(({ y }) => y)]);
  // A failure has no score, so it gets a row of its own above the scale.
  const failureRow = most * Math.max((most / least) ** 0.12, 1.05);
  const failures = trials
    .filter((trial) => trial.seconds === null)
    .map((trial): Point => ({ trial, x: trial.finished_at_seconds, y: failureRow }));
  const end = extentOf([job.used_seconds, ...trials.map((trial) => trial.finished_at_seconds)])[1];
  const front = frontOf(points);
  const steps = [...front, ...front.slice(-1).map((last) => ({ ...last, x: end }))];
  const y = logScale(
    [least, failures.length > 0 ? failureRow : most],
    `${label}, corrected for drift`,
    format,
  );
  if (failures.length > 0) y.ticks = (y.ticks as number[]).filter((tick) => tick <= most);
  return {
    summary: `${counted(points.length, "trial")} and ${counted(failures.length, "failure")} over time`,
    keys: [
      TRIAL_KEY,
      { label: "Best so far", colour: COLOURS.best, shape: "line" },
      ...bestKeys(job),
      { label: "Original", colour: COLOURS.original, shape: "dashes" },
      ...(failures.length > 0
        ? [{ label: "Failed or cut off", colour: COLOURS.failure, shape: "cross" } as const]
        : []),
    ],
    onPick: openTrial(job),
    options: (width) => ({
      x: {
        domain: [0, end],
        label: "Seconds of tuning",
        ticks: ticksAcross(width),
        tickFormat: whole,
      },
      y,
      marks: [
        Plot.ruleY([original], {
          stroke: COLOURS.original,
          strokeWidth: 1.5,
          strokeDasharray: "5 4",
        }),
        cloud(points, "dot", "trials"),
        cloud(failures, "cross", "failures"),
        Plot.text(failures.slice(0, 1), {
          y: "y",
          text: () => "no time",
          frameAnchor: "left",
          textAnchor: "end",
          dx: -6,
        }),
        Plot.line(steps, { ...XY, curve: "step-after", stroke: COLOURS.best, strokeWidth: 2 }),
        bestMark(points, job),
        tips([...points, ...failures], ({ trial, y: score }) => {
          const result = trial.seconds === null ? spaced(trial.outcome) : format(score);
          return `Trial ${trial.number}: ${result}`;
        }),
      ],
    }),
  };
}

const timeOf = (trial: Trial) => scoreOf(trial, "time");

export function predictionPlot({ job, trials }: Snapshot): (Drawing & { remark: string }) | string {
  const points = pointsOf(trials, (trial) => trial.predicted.cycles, timeOf);
  if (points.length === 0) {
    return trials.some(timeOf)
      ? "The model made no prediction for these trials."
      : whyNoTrials(job);
  }
  const { label, format } = QUANTITIES.time;
  const agreement = rankCorrelation(points);
  return {
    summary: `Measured time against predicted cycles, for ${counted(points.length, "trial")}`,
    remark:
      agreement === undefined
        ? ""
        : sentence(`rank correlation ${agreement.toFixed(2)}, where 1 is the same order`),
    keys: [TRIAL_KEY, ...bestKeys(job)],
    onPick: openTrial(job),
    options: (width) => ({
      x: logScale(
        points.map(({ x }) => x),
        "Cycles per call, as the model estimates",
        amount,
        ticksAcross(width),
      ),
      y: logScale(
        points.map(({ y }) => y),
        `${label}, measured`,
        format,
      ),
      marks: [
        cloud(points, "dot", "trials"),
        bestMark(points, job),
        tips(
          points,
          ({ trial, x, y }) => `Trial ${trial.number}: ${format(y)}\nEstimate: ${amount(x)} cycles`,
        ),
      ],
    }),
  };
}

export function tradeOffPlot({ job, trials }: Snapshot, objective: Objective): Drawing | string {
  const [time, other] = [QUANTITIES.time, QUANTITIES[objective]];
  const points = pointsOf(trials, timeOf, (trial) => scoreOf(trial, objective));
  if (points.length === 0) return whyMissing(job, other.metric ?? "") ?? whyNoTrials(job);
  const [x, y] = [scoreOf(job.search_baseline, "time"), scoreOf(job.search_baseline, objective)];
  const original = x && y ? [{ x, y }] : [];
  const all = [...original, ...points];
  return {
    summary: `Time against ${other.noun}, for ${counted(points.length, "trial")}`,
    keys: [
      TRIAL_KEY,
      { label: "None is better in both", colour: COLOURS.best, shape: "line" },
      ...bestKeys(job),
      { label: "Original", colour: COLOURS.original, shape: "square" },
    ],
    onPick: openTrial(job),
    options: (width) => ({
      x: logScale(
        all.map((point) => point.x),
        time.label,
        time.format,
        ticksAcross(width),
      ),
      y: logScale(
        all.map((point) => point.y),
        other.label,
        other.format,
      ),
      marks: [
        cloud(points, "dot", "trials"),
        Plot.line(frontOf(points), {
          ...XY,
          curve: "step-after",
          stroke: COLOURS.best,
          strokeWidth: 2,
        }),
        Plot.dot(original, { ...XY, symbol: "square", r: 5, fill: COLOURS.original }),
        bestMark(points, job),
        tips(
          points,
          (point) =>
            `Trial ${point.trial.number}: ${time.format(point.x)}, ${other.format(point.y)}`,
        ),
      ],
    }),
  };
}
