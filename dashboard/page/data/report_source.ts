import type { Bytes, JobSource } from "./source";
import type { FullTrial, Job, Space } from "./types";

type Attempt<Value> = { value: Value } | { error: string };

/**
 * What `tunectl report` puts into the page. Its C is the function alone, in Base64, and keys are
 * trials' numbers.
 */
export interface Report {
  job: Job;
  trials: FullTrial[];
  original: Attempt<string>;
  best?: Attempt<string>;
  files: Record<number, Attempt<string>>;
  spaces: Record<number, Attempt<Space>>;
}

function decode(base64: string): Bytes {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}

function settle<Value>(attempt: Attempt<Value> | undefined): Promise<Value> {
  if (attempt && "value" in attempt) return Promise.resolve(attempt.value);
  const leftOut = "A report holds this only for the leading trials. The dashboard has it for all.";
  return Promise.reject(new Error(attempt?.error ?? leftOut));
}

export function sourceOf(report: Report): JobSource {
  return {
    isLive: false,
    job: () => Promise.resolve(report.job),
    trials: (after) => Promise.resolve(report.trials.filter((trial) => trial.number > after)),
    trial: (number) => {
      const value = report.trials.find((trial) => trial.number === number);
      return settle(value ? { value } : { error: `The job has no finished trial ${number}.` });
    },
    original: () => settle(report.original).then(decode),
    best: () => settle(report.best).then(decode),
    code: (number) => settle(report.files[number]).then(decode),
    space: (number) => settle(report.spaces[number]),
  };
}
