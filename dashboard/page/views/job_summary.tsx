// The top of a job's page: what it is, how it stands, and why its winner wins.

import type { JSX } from "preact";

import { jobHref, trialHref } from "../address";
import { hasEnded } from "../data/follow_job";
import type { JobSource } from "../data/source";
import type { Job, Measurement, Objective, Roofline, Trial } from "../data/types";
import {
  assignments,
  duration,
  inUnit,
  keyOf,
  moment,
  pathOf,
  plain,
  seconds,
  sentence,
  spaced,
  times,
  versionOf,
  whole,
} from "../model/format";
import { QUANTITIES, scoreOf } from "../model/scores";
import { evidenceOf, isFaster, whyNoResult, whyTimesDiffer } from "../model/standing";
import { Actions } from "../parts/actions";
import { Absent, Card, Heading, Notice, Stat, State, Table } from "../parts/layout";
import { Recipe } from "../parts/recipe";
import { sourceOfLoads } from "../plots/roofline_plot";
import { whyNoTrials } from "../plots/search_plots";

export function JobHeading({ job, source }: { job: Job; source: JobSource }): JSX.Element {
  const submitted = `${moment(job.submitted_unix_seconds)}${job.submitter ? `, by ${job.submitter}` : ""}`;
  const notes = [
    job.waiting_for && `Waiting for ${job.waiting_for}.`,
    job.note && sentence(job.note),
    job.search_sizes &&
      `Trials are timed at ${assignments(job.search_sizes)}, and the winner at the full sizes.`,
    job.forgotten_by && `Its result was withdrawn by ${job.forgotten_by}.`,
    job.pruned &&
      `It was ${job.imported_by ? `imported by ${job.imported_by}` : "pruned"}, so only the trials that are its results are kept.`,
    ...job.warnings,
  ];
  return (
    <>
      <Heading title={`Job ${job.job_id}: ${job.function}`}>
        <State job={job} />
        {job.tuned && job.best && (
          <Actions
            job={job}
            recipe={job.best.recipe}
            suffix="tuned"
            file={() => source.best()}
            isExcerpt={!source.isLive}
          />
        )}
      </Heading>
      <ul class="facts">
        {[
          pathOf(job),
          versionOf(job),
          keyOf(job),
          job.machine?.class,
          job.cc && `built by ${job.cc}`,
          submitted,
        ].map((fact) => fact && <li key={fact}>{fact}</li>)}
      </ul>
      {job.error && <Notice kind="error" text={job.error} />}
      {notes.map((note) => note && <Notice key={note} kind="note" text={note} />)}
    </>
  );
}

function Time({
  label,
  of,
  job,
}: {
  label: string;
  of: Measurement | null;
  job: Job;
}): JSX.Element {
  const { format, noun } = QUANTITIES[job.objective];
  const score = job.objective === "time" ? undefined : scoreOf(of, job.objective);
  return (
    <Stat label={label} value={of ? seconds(of.seconds) : "–"}>
      {of && (of.reduced_sizes ? `at ${assignments(of.reduced_sizes)}` : "per call")}
      {score !== undefined && `; ${noun} ${format(score)}`}
    </Stat>
  );
}

export function JobStats({ job, trials }: { job: Job; trials: Trial[] }): JSX.Element {
  const [low, high] = job.speedup_interval ?? [];
  const interval = low && high ? `${plain(low)} to ${plain(high)}, at 95%` : "confirmed";
  const standing =
    job.tuned === false ? "the original is the answer" : job.tuned ? interval : "not confirmed";
  const failures = Object.entries(job.failures).map(
    ([name, count]) => `${whole(count)} ${spaced(name)}`,
  );
  const lack = whyNoResult(job);
  const remark = whyTimesDiffer(job, trials);
  return (
    <>
      <dl class={isFaster(job) ? "stats won" : "stats"}>
        <Stat label="Speed-up" value={lack || job.speedup === null ? "–" : times(job.speedup)}>
          {lack ?? (job.speedup !== null && standing)}
        </Stat>
        <Time label="Original" of={job.baseline} job={job} />
        <Time
          label={job.tuned === undefined ? "Leader, not confirmed" : "Best"}
          of={job.best}
          job={job}
        />
        <Stat label="Trials" value={whole(job.trials)}>
          {failures.join(", ") || (job.trials > 0 && "none failed")}
        </Stat>
        <Stat label="Tuning time" value={duration(job.used_seconds)}>
          of {duration(job.budget_seconds)}
          {!hasEnded(job) && (
            <progress aria-label="Budget used" max={job.budget_seconds} value={job.used_seconds} />
          )}
        </Stat>
      </dl>
      {remark && <p class="remark">{remark}</p>}
    </>
  );
}

function Traffic({ roofline }: { roofline: Roofline }): JSX.Element {
  const orders = [roofline.original.estimate, roofline.best?.estimate, roofline.any_order];
  return (
    <Table label="Loads" columns={["Loads, estimated", ">Original", ">Best", ">I/O bound"]}>
      {roofline.any_order.bytes.map((_, cache) => (
        <tr key={cache}>
          <th scope="row">From {sourceOfLoads(roofline, cache)}</th>
          {orders.map((order, at) => (
            <td key={at} class="number">
              {order?.bytes[cache] === undefined ? "–" : inUnit("B")(order.bytes[cache])}
            </td>
          ))}
        </tr>
      ))}
    </Table>
  );
}

function OtherAnswers({ job, isLive }: { job: Job; isLive: boolean }): JSX.Element {
  const others = Object.entries(job.other_objectives ?? {});
  const holder = job.best_job_id;
  return (
    <>
      {others.map(([objective, { best_trial: trial }]) => (
        <li key={objective}>
          For {QUANTITIES[objective as Objective].noun}, the answer is{" "}
          {trial ? <a href={trialHref(job.job_id, trial)}>trial {trial}</a> : "the original"}.
        </li>
      ))}
      {holder && holder !== job.job_id ? (
        <li>
          The result of {isLive ? <a href={jobHref(holder)}>job {holder}</a> : `job ${holder}`}{" "}
          stayed the stored best.
        </li>
      ) : null}
    </>
  );
}

export function Winner({ job, isLive }: { job: Job; isLive: boolean }): JSX.Element {
  const title = job.tuned
    ? "Why the winner wins"
    : job.tuned === false
      ? "Why the original stays"
      : "The leader";
  const lacksRoofline = job.tuned && !job.roofline;
  const link = job.best_trial ? (
    <a href={trialHref(job.job_id, job.best_trial)}>Open trial {job.best_trial} →</a>
  ) : null;
  return (
    <Card title={title} controls={link} isWide>
      <div class="pair">
        {job.best && job.tuned !== false ? (
          <Recipe steps={job.best.steps} />
        ) : (
          <Absent reason={job.why_original ? sentence(job.why_original) : whyNoTrials(job)} />
        )}
        <div>
          <ul class="verdicts">
            {(lacksRoofline ? evidenceOf(job) : job.verdicts).map((verdict) => (
              <li key={verdict}>{sentence(verdict)}</li>
            ))}
            <OtherAnswers job={job} isLive={isLive} />
          </ul>
          {job.roofline && <Traffic roofline={job.roofline} />}
          {lacksRoofline && <p class="remark">With no roofline, what bounds it is not known.</p>}
          {job.checks?.length ? <p class="remark">Checked: {job.checks.join("; ")}.</p> : null}
        </div>
      </div>
    </Card>
  );
}
