// One trial beside the original, and two trials beside each other.

import type { JSX } from "preact";
import { useCallback, useMemo } from "preact/hooks";

import { jobHref, trialHref } from "../address";
import type { JobSource } from "../data/source";
import type { FullTrial, Job } from "../data/types";
import { type Answer, useAnswer } from "../data/use_answer";
import { amount, duration, times } from "../model/format";
import { gainName, gainOf, QUANTITIES, scoreOf } from "../model/scores";
import { Actions } from "../parts/actions";
import { CodePanes } from "../parts/code_panes";
import { Counters } from "../parts/counters";
import { IterationSpace } from "../parts/iteration_space";
import { Card, Figure, Heading, Notice, Pending, Stat } from "../parts/layout";
import { Recipe } from "../parts/recipe";
import { asLastSeen } from "../place";
import { COLOURS, seriesColour } from "../plots/marks";
import { samplesPlot } from "../plots/samples_plot";
import type { JobProps } from "./job_props";
import { Outcome } from "./trial_table";

const nameOf = ({ number }: { number: number }) => `Trial ${number}`;

/** Asked again if the trial finishes, or confirming overturns it, while it is open. */
function useTrial({ source, snapshot }: JobProps, number: number): Answer<FullTrial> {
  const outcome = snapshot.trials.find((trial) => trial.number === number)?.outcome;
  return useAnswer(
    useMemo(() => ({ ask: () => source.trial(number), outcome }), [source, number, outcome]),
  );
}

function Breadcrumb({ job }: { job: Job }): JSX.Element {
  return (
    <nav class="breadcrumb" aria-label="Breadcrumb">
      <a href={asLastSeen(jobHref(job.job_id))}>
        ← Job {job.job_id}: {job.function}
      </a>
    </nav>
  );
}

function CompareWith({ job, trial }: { job: Job; trial: number }): JSX.Element {
  const compare = (form: HTMLFormElement) => {
    location.hash = trialHref(job.job_id, trial, Number(new FormData(form).get("other")));
  };
  return (
    <form
      class="controls"
      onSubmit={(event) => {
        event.preventDefault();
        compare(event.currentTarget);
      }}
    >
      <label>
        <span>Beside trial</span>
        <input
          name="other"
          type="number"
          min={1}
          required
          defaultValue={job.best_trial && job.best_trial !== trial ? job.best_trial : undefined}
        />
      </label>
      <button>Compare</button>
    </form>
  );
}

function TrialActions({
  job,
  trial,
  source,
}: {
  job: Job;
  trial: FullTrial;
  source: JobSource;
}): JSX.Element {
  const isWinner = job.tuned && trial.number === job.best_trial;
  return (
    <Actions
      job={job}
      recipe={trial.recipe}
      suffix={isWinner ? "tuned" : `trial-${trial.number}`}
      file={() => source.code(trial.number)}
      isExcerpt={!source.isLive}
    />
  );
}

function TrialStats({ job, trial }: { job: Job; trial: FullTrial }): JSX.Element {
  const [score, gain] = [scoreOf(trial, job.objective), gainOf(trial, job)];
  const { format, label } = QUANTITIES[job.objective];
  const isConfirmed = job.tuned && trial.number === job.best_trial && job.speedup !== null;
  return (
    <>
      <dl class="stats">
        <Stat label={gainName(job)} value={gain === undefined ? "–" : times(gain)}>
          {gain !== undefined && "in the search; "}
          {isConfirmed
            ? `confirmed ${times(job.speedup ?? 0)} as fast`
            : gain !== undefined && "not confirmed"}
        </Stat>
        <Stat label={label} value={score === undefined ? "–" : format(score)}>
          {score !== undefined && "corrected for the worker's drift"}
        </Stat>
        <Stat
          label="Cycles, estimated"
          value={trial.predicted.cycles > 0 ? amount(trial.predicted.cycles) : "–"}
        >
          by the model
        </Stat>
        <Stat label="Finished after" value={duration(trial.finished_at_seconds)}>
          on {trial.worker}
        </Stat>
      </dl>
      {trial.detail && (
        <Notice
          kind={trial.outcome === "ok" || trial.outcome === "cut_off" ? "note" : "error"}
          text={trial.detail}
        />
      )}
    </>
  );
}

function Readings({ job, trials }: { job: Job; trials: FullTrial[] }): JSX.Element {
  // The original is timed once, though each update of a running job brings it afresh.
  const original = job.search_baseline?.samples.join() ?? "";
  const drawing = useMemo(
    () =>
      samplesPlot([
        ...trials.map((trial, at) => ({
          name: nameOf(trial),
          colour: seriesColour(at),
          samples: trial.samples ?? [],
        })),
        {
          name: "Leader beside it",
          colour: COLOURS.best,
          samples: (trials.length === 1 && trials[0]?.rival_samples) || [],
        },
        {
          name: "Original",
          colour: COLOURS.original,
          samples: original.split(",").filter(Boolean).map(Number),
        },
      ]),
    [trials, original],
  );
  return (
    <>
      <Card title="Samples">
        <Figure of={drawing} />
      </Card>
      <Card title="Counters">
        <Counters
          job={job}
          columns={[
            ["Original", job.search_baseline],
            ...trials.map((trial): [string, FullTrial] => [nameOf(trial), trial]),
          ]}
        />
      </Card>
    </>
  );
}

export function TrialView(props: JobProps & { number: number }): JSX.Element {
  const { source, options, number } = props;
  const { job } = props.snapshot;
  const answer = useTrial(props, number);
  const trial = answer.value;
  const trials = useMemo(() => (trial ? [trial] : []), [trial]);
  const files = useCallback(
    () => [source.original(), source.code(number)] as const,
    [source, number],
  );
  return (
    <>
      <Breadcrumb job={job} />
      <Heading title={nameOf(props)}>
        {trial && <Outcome trial={trial} job={job} />}
        {trial && <TrialActions job={job} trial={trial} source={source} />}
      </Heading>
      {trial ? (
        <>
          <TrialStats job={job} trial={trial} />
          <div class="cards">
            <Card title="Recipe" controls={<CompareWith job={job} trial={number} />} isWide>
              <Recipe steps={trial.steps} />
            </Card>
            <Readings job={job} trials={trials} />
            <Card title="Iteration space" isWide>
              <IterationSpace source={source} trial={number} options={options} />
            </Card>
            <Card title="Code" remark="Shaded lines are those that tunectl adds." isWide>
              <CodePanes titles={["Original", nameOf(trial)]} files={files} />
            </Card>
          </div>
        </>
      ) : (
        <Pending answer={answer} />
      )}
    </>
  );
}

export function ComparisonView(props: JobProps & { left: number; right: number }): JSX.Element {
  const { source, options, left, right } = props;
  const { job } = props.snapshot;
  const answers = [useTrial(props, left), useTrial(props, right)] as const;
  const [first, second] = [answers[0].value, answers[1].value];
  const trials = useMemo(() => (first && second ? [first, second] : []), [first, second]);
  const files = useCallback(
    () => [source.code(left), source.code(right)] as const,
    [source, left, right],
  );
  return (
    <>
      <Breadcrumb job={job} />
      <Heading title={`Trials ${left} and ${right}`} />
      {first && second ? (
        <div class="cards">
          {trials.map((trial, at) => (
            <Card
              key={at}
              title={nameOf(trial)}
              controls={
                <>
                  <Outcome trial={trial} job={job} />
                  <a href={trialHref(job.job_id, trial.number)}>Open →</a>
                </>
              }
            >
              <TrialStats job={job} trial={trial} />
              <Recipe steps={trial.steps} other={trials[1 - at]?.steps} />
            </Card>
          ))}
          <Readings job={job} trials={trials} />
          {trials.map((trial, at) => (
            <Card key={`space ${at}`} title={`Iteration space of trial ${trial.number}`}>
              <IterationSpace
                source={source}
                trial={trial.number}
                options={options}
                prefix={at ? "right-" : "left-"}
              />
            </Card>
          ))}
          <Card
            title="Code"
            remark="Shaded steps and lines are those that the other trial lacks."
            isWide
          >
            <CodePanes titles={[nameOf(first), nameOf(second)]} files={files} />
          </Card>
        </div>
      ) : (
        <Pending answer={answers[0].error === undefined ? answers[1] : answers[0]} />
      )}
    </>
  );
}
