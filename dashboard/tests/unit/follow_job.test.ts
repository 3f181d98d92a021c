import { expect, test } from "@playwright/test";

import { followJob } from "../../page/data/follow_job";
import type { JobSource } from "../../page/data/source";

test("only trials that may have changed are fetched again", async () => {
  const job = { state: "running", phase: "search", revision: 1 };
  let finished = [1, 2, 4].map((number) => ({ number, outcome: "ok" }));
  const asked: number[] = [];
  const { ask } = followJob({
    job: async () => ({ ...job }),
    trials: async (after: number) => {
      asked.push(after);
      return finished.filter(({ number }) => number > after);
    },
  } as unknown as JobSource);

  let snapshot = await ask(await ask());
  expect(asked).toEqual([0]);

  job.revision++;
  finished = [1, 2, 3, 4].map((number) => ({ number, outcome: "ok" }));
  snapshot = await ask(snapshot);
  expect(asked).toEqual([0, 2]);
  expect(snapshot.trials).toEqual(finished);

  Object.assign(job, { revision: 3, phase: "confirm" });
  finished[0] = { number: 1, outcome: "wrong_result" };
  expect((await ask(snapshot)).trials).toEqual(finished);
});
