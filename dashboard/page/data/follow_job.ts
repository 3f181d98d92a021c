import type { JobSource } from "./source";
import type { Job, ListedJob, Trial } from "./types";
import type { Question } from "./use_answer";

export interface Snapshot {
  job: Job;
  /** In order of number. */
  trials: Trial[];
}

export function hasEnded(job: ListedJob): boolean {
  return job.state !== "queued" && job.state !== "running";
}

/**
 * The trials that need not be fetched again. Workers finish out of order, so a gap may yet be
 * filled; and outside the search, confirming or pruning may have changed any of them.
 */
function settled(last: Snapshot | undefined, job: Job): Trial[] {
  if (last?.job.phase !== "search" || job.phase !== "search") return [];
  const gap = last.trials.findIndex((trial, index) => trial.number !== index + 1);
  return gap < 0 ? last.trials : last.trials.slice(0, gap);
}

export function followJob(source: JobSource): Question<Snapshot> {
  return {
    async ask(last) {
      const job = await source.job();
      if (last?.job.revision === job.revision && last.job.pruned === job.pruned) {
        return hasEnded(job) ? last : { job, trials: last.trials };
      }
      const kept = settled(last, job);
      const trials = kept.concat(await source.trials(kept.length));
      const isBehind = !last && trials.length < job.trials; // They were fetched ahead of the job.
      return { job, trials: isBehind ? await source.trials(0) : trials };
    },
    // A job that has ended can be resumed.
    repeatMs: ({ job }) => (source.isLive ? (hasEnded(job) ? 3000 : 1000) : undefined),
  };
}
