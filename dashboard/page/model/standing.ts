// What a job has achieved, in words that claim no more than was measured.

import { hasEnded } from "../data/follow_job";
import type { Job, ListedJob, Readings, Result, Trial } from "../data/types";
import { amount, type Format, joules, plain, seconds } from "./format";
import { scoreOf } from "./scores";

/** A job that ended with no result still has a leader, whose speed-up nobody can have. */
export function whyNoResult(job: ListedJob): string | undefined {
  if (job.tuned !== undefined || !hasEnded(job)) return undefined;
  return job.forgotten_by ? "withdrawn" : "no result";
}

/** The best for another objective may be the slower. */
export function isFaster({ tuned, speedup }: Result): boolean {
  return tuned === true && speedup !== null && speedup > 1;
}

/** The times at the top of a job's page are not those of its plots. */
export function whyTimesDiffer(job: Job, trials: Trial[]): string | undefined {
  const original = job.search_baseline?.seconds;
  if (!job.tuned || original === undefined) return undefined;
  const winner = scoreOf(trials.find(({ number }) => number === job.best_trial) ?? null, "time");
  const how = `${job.search_sizes ? ", at the full sizes" : ""}${job.cc ? `, built by ${job.cc}` : ""}`;
  return (
    `These times were taken to confirm the winner: in turns with the original${how}. ` +
    `The plots and trials have the search's own, where the original took ${seconds(original)}` +
    `${winner === undefined ? "" : ` and the winner ${seconds(winner)}`}.`
  );
}

const READINGS: [keyof Readings | "seconds", string, Format][] = [
  ["seconds", "time", seconds],
  ["joules", "energy", joules],
  ["stall_cycles", "stall cycles", amount],
  ["instructions", "instructions", amount],
  ["llc_misses", "last-level misses", amount],
];

/** What can be said of a winner with no roofline. */
export function evidenceOf({ baseline, best, estimate }: Result): string[] {
  const changes = READINGS.flatMap(([metric, name, format]) => {
    const [before, after] = [baseline?.[metric], best?.[metric]];
    return before && after ? `${name} per call: from ${format(before)} to ${format(after)}` : [];
  });
  if (!estimate) return changes;
  const limit = estimate.port ? `port ${estimate.port}` : estimate.bound_by;
  return [
    ...changes,
    `its hottest loop has ${Math.round(100 * estimate.time_share)}% of the time, and takes an ` +
      `estimated ${plain(estimate.cycles_per_iteration)} cycles an iteration, bound by ${limit}`,
  ];
}
