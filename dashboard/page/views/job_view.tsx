import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { adjust } from "../address";
import { hasEnded } from "../data/follow_job";
import { knobsOf } from "../model/knobs";
import { gainName, gainOf } from "../model/scores";
import { Absent, Card, Choice, Figure } from "../parts/layout";
import { heatMap, type Sample } from "../plots/heat_map";
import { rooflinePlot } from "../plots/roofline_plot";
import { predictionPlot, progressPlot, tradeOffPlot, whyNoTrials } from "../plots/search_plots";
import type { JobProps } from "./job_props";
import { JobHeading, JobStats, Winner } from "./job_summary";
import { TrialTable } from "./trial_table";

function HeatMap({ snapshot: { job, trials }, options }: JobProps): JSX.Element {
  const { samples, knobs } = useMemo(() => {
    const measured = trials.flatMap((trial): Sample | [] => {
      const gain = gainOf(trial, job);
      return gain ? { trial, gain } : [];
    });
    return { samples: measured, knobs: knobsOf(measured.map(({ trial }) => trial.knobs)) };
  }, [trials, job]);
  const chosen = (axis: string, other?: string) =>
    knobs.find((knob) => knob === options.get(axis)) ?? knobs.find((knob) => knob !== other);
  const across = chosen("x", options.get("y") ?? undefined);
  const up = chosen("y", across);
  const drawing = useMemo(() => {
    if (across && up) return heatMap(job, samples, across, up);
    return samples.length === 0
      ? whyNoTrials(job)
      : "These recipes have no two tile sizes or offsets.";
  }, [job, samples, across, up]);

  const choices = knobs.map((knob): [string, string] => [knob, knob]);
  const controls = across && up && (
    <>
      <Choice
        label="Across"
        value={across}
        choices={choices}
        onChange={(x) => adjust({ x, y: up })}
      />
      <Choice label="Up" value={up} choices={choices} onChange={(y) => adjust({ x: across, y })} />
    </>
  );
  return (
    <Card
      title="Tile sizes and offsets"
      remark={
        controls &&
        `${gainName(job)} of the best trial in each cell; amber is worse than the original. Empty cells ${job.pruned ? "have no trial left" : "were not measured"}.`
      }
    >
      {controls && <div class="controls">{controls}</div>}
      <Figure of={drawing} />
    </Card>
  );
}

export function JobView(props: JobProps): JSX.Element {
  const { snapshot, source } = props;
  const { job } = snapshot;
  const plots = useMemo(
    () => ({
      progress: progressPlot(snapshot),
      roofline: rooflinePlot(snapshot.job),
      prediction: predictionPlot(snapshot),
      energy: tradeOffPlot(snapshot, "energy"),
      stalls: tradeOffPlot(snapshot, "stalls"),
    }),
    [snapshot],
  );
  if (!job.search_baseline) {
    return (
      <>
        <JobHeading job={job} source={source} />
        <Absent
          reason={
            hasEnded(job)
              ? "Nothing was measured."
              : "Plots appear once the original has been timed."
          }
        />
      </>
    );
  }
  return (
    <>
      <JobHeading job={job} source={source} />
      <JobStats job={job} trials={snapshot.trials} />
      <div class="cards">
        <Card title="The search">
          <Figure of={plots.progress} />
        </Card>
        <Card title="Roofline">
          <Figure of={plots.roofline} />
        </Card>
        <Winner job={job} isLive={source.isLive} />
        <HeatMap {...props} />
        <Card
          title="Predicted against measured"
          remark={typeof plots.prediction === "string" ? "" : plots.prediction.remark}
        >
          <Figure of={plots.prediction} />
        </Card>
        <Card title="Time against energy">
          <Figure of={plots.energy} />
        </Card>
        <Card title="Time against stalls">
          <Figure of={plots.stalls} />
        </Card>
        <TrialTable {...props} />
      </div>
    </>
  );
}
