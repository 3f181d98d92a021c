import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { adjust, trialHref, wholeOption } from "../address";
import type { Job, Trial } from "../data/types";
import { spaced, times, whole } from "../model/format";
import { gainName, gainOf, QUANTITIES, scoreOf } from "../model/scores";
import { Absent, Badge, Card, Choice, Table } from "../parts/layout";
import { whyNoTrials } from "../plots/search_plots";
import type { JobProps } from "./job_props";

const PAGE = 10;

const ORDERS: [string, string][] = [
  ["", "Best first"],
  ["newest", "Newest first"],
  ["failed", "Failures only"],
];

function arrange(trials: Trial[], job: Job, order: string): Trial[] {
  if (order === "newest") return [...trials].reverse();
  if (order === "failed") return trials.filter(({ seconds }) => seconds === null);
  return trials
    .map((trial) => ({ trial, score: scoreOf(trial, job.objective) ?? Number.MAX_VALUE }))
    .sort((a, b) => a.score - b.score)
    .map(({ trial }) => trial);
}

export function Outcome({ trial, job }: { trial: Trial; job: Job }): JSX.Element | null {
  if (trial.outcome !== "ok") {
    return (
      <Badge tone={trial.outcome === "cut_off" ? "idle" : "failed"}>{spaced(trial.outcome)}</Badge>
    );
  }
  return trial.number === job.best_trial ? (
    <Badge tone="done">{job.tuned ? "winner" : "leader"}</Badge>
  ) : null;
}

function Row({ trial, job }: { trial: Trial; job: Job }): JSX.Element {
  const [score, gain] = [scoreOf(trial, job.objective), gainOf(trial, job)];
  const best = job.best_trial;
  return (
    <tr>
      <td class="unbroken">
        <a href={trialHref(job.job_id, trial.number)}>Trial {trial.number}</a>{" "}
        <Outcome trial={trial} job={job} />
      </td>
      <td class="number">{score === undefined ? "–" : QUANTITIES[job.objective].format(score)}</td>
      <td class="number">{gain === undefined ? "–" : times(gain)}</td>
      <td class="optional clipped" title={trial.recipe}>
        <code>{trial.recipe}</code>
      </td>
      <td class="optional number">
        {best && best !== trial.number ? (
          <a
            href={trialHref(job.job_id, trial.number, best)}
            aria-label={`Compare trial ${trial.number} with the best`}
          >
            with the best
          </a>
        ) : null}
      </td>
    </tr>
  );
}

export function TrialTable({ snapshot: { job, trials }, options }: JobProps): JSX.Element {
  const order = options.get("order") ?? "";
  const arranged = useMemo(() => arrange(trials, job, order), [trials, job, order]);
  const pages = Math.ceil(arranged.length / PAGE);
  const page = Math.max(1, Math.min(wholeOption(options, "page") ?? 1, pages));
  const turn = (label: string, to: number) => (
    <button
      aria-disabled={to < 1 || to > pages}
      onClick={() => to >= 1 && to <= pages && adjust({ page: to })}
    >
      {label}
    </button>
  );
  const choice = (
    <Choice
      label="Show"
      value={order}
      choices={ORDERS}
      onChange={(value) => adjust({ order: value, page: "" })}
    />
  );
  return (
    <Card
      title="Trials"
      controls={choice}
      remark="As the search ranks them: corrected for drift, and not confirmed."
      isWide
    >
      {arranged.length === 0 ? (
        <Absent
          reason={trials.length === 0 || job.pruned ? whyNoTrials(job) : "No trial has failed."}
        />
      ) : (
        <Table
          label="Trials"
          columns={["Trial", ">Per call", `>${gainName(job)}`, "?Recipe", "?>Compare"]}
        >
          {arranged.slice((page - 1) * PAGE, page * PAGE).map((trial) => (
            <Row key={trial.number} trial={trial} job={job} />
          ))}
        </Table>
      )}
      {pages > 1 && (
        <nav class="pager" aria-label="Pages of trials">
          {turn("← Previous", page - 1)}
          <span>
            Page {whole(page)} of {whole(pages)}
          </span>
          {turn("Next →", page + 1)}
        </nav>
      )}
    </Card>
  );
}
