// Three lists: jobs, the best results of each kernel, and workers.

import type { JSX } from "preact";
import { useCallback, useMemo } from "preact/hooks";

import { jobHref } from "../address";
import type { Listing as Query } from "../data/server";
import type { BestJob, ListedJob, Machine, Objective, Result, Worker } from "../data/types";
import { useAnswer } from "../data/use_answer";
import { counted, keyOf, moment, pathOf, spaced, times, versionOf, whole } from "../model/format";
import { QUANTITIES, scoreOf } from "../model/scores";
import { isFaster, whyNoResult } from "../model/standing";
import { Badge, Heading, Pending, Prose, State, Table } from "../parts/layout";
import { Listing, type ListProps, Welcome } from "./listing";

const JOB_WORDS = "file, function, machine, state";

function howToSubmit(lack: string): JSX.Element {
  return (
    <Welcome lack={lack} command="tunectl submit solver.c --function step --size n=2000">
      Submit a C file with a slow loop nest, and it appears here as it is tuned.
    </Welcome>
  );
}

function Speedup({ result, lack }: { result: Result; lack?: string }): JSX.Element {
  if (lack || result.speedup === null)
    return (
      <td class="number">
        –<small>{lack}</small>
      </td>
    );
  const remark =
    result.tuned === false
      ? "the original"
      : !result.tuned
        ? "unconfirmed"
        : result.speedup < 1
          ? "slower"
          : "";
  return (
    <td class="number">
      <b class={isFaster(result) ? "gain" : undefined}>{times(result.speedup)}</b>
      <small>{remark}</small>
    </td>
  );
}

function JobRow({ job }: { job: ListedJob }): JSX.Element {
  return (
    <tr>
      <td class="number">{job.job_id}</td>
      <td class="names">
        <a href={jobHref(job.job_id)}>{job.function}</a>
        <small>{pathOf(job)}</small>
        <small>{versionOf(job)}</small>
      </td>
      <td class="optional names">
        {keyOf(job)}
        <small>{job.machine?.class}</small>
      </td>
      <td>
        <State job={job} />
        <small>{job.waiting_for && `waiting for ${job.waiting_for}`}</small>
      </td>
      <td class="optional number">{whole(job.trials)}</td>
      <Speedup result={job} lack={whyNoResult(job)} />
      <td class="optional">
        {moment(job.submitted_unix_seconds)}
        <small>{job.submitter}</small>
      </td>
    </tr>
  );
}

export function JobsView({ server, options }: ListProps): JSX.Element {
  const load = useCallback((query: Query) => server.jobs(query), [server]);
  const columns = [
    ">Job",
    "Kernel",
    "?Sizes and machine",
    "State",
    "?>Trials",
    ">Speed-up",
    "?Submitted",
  ];
  return (
    <Listing
      title="Jobs"
      searchesBy={JOB_WORDS}
      welcome={howToSubmit("No jobs yet")}
      options={options}
      load={load}
    >
      {(jobs) => (
        <div class="card">
          <Table label="Jobs" columns={columns}>
            {jobs.map((job) => (
              <JobRow key={job.job_id} job={job} />
            ))}
          </Table>
        </div>
      )}
    </Listing>
  );
}

function BestRow({ job, objective }: { job: BestJob; objective: Objective }): JSX.Element {
  const result = job.other_objectives?.[objective] ?? job;
  const { noun, format } = QUANTITIES[objective];
  const [before, after] = [result.baseline, result.best].map((one) => scoreOf(one, objective));
  return (
    <tr>
      <td class="names">{job.machine?.class}</td>
      <td class="names">
        {keyOf(job)}
        <small>{result.cc}</small>
      </td>
      <td class="optional">{noun}</td>
      <td class="optional number">{before === undefined ? "–" : format(before)}</td>
      <td class="number">{after === undefined ? "–" : format(after)}</td>
      <Speedup result={result} />
      <td class="number">
        <a href={jobHref(job.job_id)} aria-label={`Job ${job.job_id}`}>
          {job.job_id}
        </a>
        <small class="optional">{job.submitter}</small>
      </td>
    </tr>
  );
}

/** The jobs are of one meaning, newest first. */
function Kernel({ jobs }: { jobs: BestJob[] }): JSX.Element {
  const place = (job: BestJob) => `${job.machine?.class ?? ""} ${keyOf(job)}`;
  const sorted = [...jobs].sort((a, b) =>
    place(a).localeCompare(place(b), "en", { numeric: true }),
  );
  const [newest] = jobs;
  const name = newest?.function ?? "";
  return (
    <section class="card bests" aria-label={name}>
      <header>
        <h2>{name}</h2>
        <span class="remark">
          {newest &&
            `${pathOf(newest)}, ${versionOf(newest)}, last submitted ${moment(newest.submitted_unix_seconds)}`}
        </span>
      </header>
      <Table
        label={`Results of ${name}`}
        columns={["Machine", "Sizes", "?Best in", "?>Original", ">Best", ">Speed-up", ">Job"]}
      >
        {sorted.flatMap((job) =>
          job.best_for.map((objective) => (
            <BestRow key={`${job.job_id} ${objective}`} job={job} objective={objective} />
          )),
        )}
      </Table>
    </section>
  );
}

export function KernelsView({ server, options }: ListProps): JSX.Element {
  const load = useCallback((query: Query) => server.bests(query), [server]);
  return (
    <Listing
      title="Kernels"
      searchesBy={JOB_WORDS}
      welcome={howToSubmit("No results yet")}
      options={options}
      load={load}
    >
      {(jobs) =>
        [...new Set(jobs.map(({ meaning }) => meaning))].map((meaning) => (
          <Kernel key={meaning} jobs={jobs.filter((job) => job.meaning === meaning)} />
        ))
      }
    </Listing>
  );
}

function MachineCell({ machine }: { machine: Machine }): JSX.Element {
  return (
    <td class="names">
      {machine.class}
      <small class="optional">{`${machine.cpu_model}, ${counted(machine.cores, "core")}`}</small>
    </td>
  );
}

function RestingRow({ machine }: { machine: Machine }): JSX.Element {
  return (
    <tr>
      <td class="names">This machine</td>
      <MachineCell machine={machine} />
      <td>
        <Badge tone="idle">resting</Badge>
        <small>its worker starts with the next job</small>
      </td>
      <td class="optional number">–</td>
      <td class="measures">
        <Prose text="`tunectl doctor` says what it can." />
      </td>
    </tr>
  );
}

function WorkerRow({ worker }: { worker: Worker }): JSX.Element {
  const metrics = Object.entries(worker.metrics);
  const measures = [
    "time",
    ...metrics.filter(([, one]) => one.available).map(([name]) => spaced(name)),
  ];
  const remarks = [
    ...metrics
      .filter(([, one]) => !one.available)
      .map(([name, one]) => [`No ${spaced(name)}`, one.detail]),
    ...Object.entries(worker.noise)
      .filter(([, one]) => !one.quiet)
      .map(([name, one]) => [`Noise from ${spaced(name)}`, one.detail]),
  ];
  const state = worker.obstacle
    ? "unusable"
    : worker.draining
      ? "draining"
      : worker.busy
        ? "busy"
        : "idle";
  return (
    <tr>
      <td class="names">
        {worker.name}
        <small>{`release ${worker.version}${worker.confined ? "" : ", unconfined"}`}</small>
      </td>
      <MachineCell machine={worker.machine} />
      <td>
        <Badge
          tone={{ unusable: "failed", draining: "queued", busy: "running", idle: "idle" }[state]}
        >
          {state}
        </Badge>
        <small>
          {worker.obstacle ??
            (worker.job_id && <a href={jobHref(worker.job_id)}>job {worker.job_id}</a>)}
        </small>
      </td>
      <td class="optional number">{whole(worker.trials)}</td>
      <td class="measures">
        {measures.join(", ")}
        {remarks.length > 0 && (
          <details>
            <summary>What it lacks</summary>
            {remarks.map(([subject, detail = ""]) => (
              <p key={subject}>
                <b>{subject}:</b> <Prose text={detail} />
              </p>
            ))}
          </details>
        )}
      </td>
    </tr>
  );
}

export function WorkersView({ server }: ListProps): JSX.Element {
  const answer = useAnswer(
    useMemo(() => ({ ask: () => server.workers(), repeatMs: () => 2000 }), [server]),
  );
  const { workers, own_machine: own } = answer.value ?? {};
  return (
    <>
      <Heading title="Workers" />
      {!workers ? (
        <Pending answer={answer} />
      ) : workers.length === 0 && !own ? (
        <Welcome lack="No worker has joined" command="tune-worker --server ADDRESS">
          To give this server one:
        </Welcome>
      ) : (
        <div class="card">
          <Table label="Workers" columns={["Worker", "Class", "State", "?>Trials", "Measures"]}>
            {workers.map((worker, at) => (
              <WorkerRow key={at} worker={worker} />
            ))}
            {workers.length === 0 && own && <RestingRow machine={own} />}
          </Table>
        </div>
      )}
    </>
  );
}
