// One `tunectl optimize`: its progress, and then its report.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { jobHref } from "../address";
import type { Server } from "../data/server";
import type { Nest, Program, ProgramReport } from "../data/types";
import { useAnswer } from "../data/use_answer";
import { assignments, counted, duration, moment, seconds, times } from "../model/format";
import { nameOf, percent, secondsLeft } from "../model/program";
import { Card, Heading, Notice, Pending, ProgramState, Stat, Table } from "../parts/layout";

const REFRESH_MS = 1000;
const WITHHELD = "A named server gets nothing that a program prints. The terminal has";

function interval(ends: [number, number] | null): string {
  return ends ? `${ends[0].toFixed(2)} to ${ends[1].toFixed(2)}, at 95%` : "from one pair of runs";
}

function TimeUsed({ program }: { program: Program }): JSX.Element {
  return (
    <Stat label="Time used" value={duration(program.used_seconds)}>
      of {duration(program.budget_seconds)}
      {program.state === "running" && (
        <progress
          aria-label="Budget used"
          max={program.budget_seconds}
          value={program.used_seconds}
        />
      )}
    </Stat>
  );
}

function Unfinished({ program }: { program: Program }): JSX.Element {
  const again = "The same command goes on from its finished results.";
  const words = {
    running: `Now ${program.step}.`,
    failed: `It failed while ${program.step}. ${program.error ? "" : `${WITHHELD} the error.`}`,
    interrupted: `It was interrupted while ${program.step}. ${again}`,
    lost: `Its command was last heard of while ${program.step}. ${again}`,
    done: "",
  };
  return (
    <>
      <Notice kind="note" text={words[program.state]} />
      {program.error && <Notice kind="error" text={program.error} />}
      <dl class="stats">
        {program.state === "running" && (
          <Stat label="Time left" value={duration(secondsLeft(program))}>
            at most
          </Stat>
        )}
        <TimeUsed program={program} />
      </dl>
    </>
  );
}

function Share({ of }: { of: number }): JSX.Element {
  return (
    <td class="number share">
      {percent(of)}
      <progress aria-hidden="true" value={of} />
    </td>
  );
}

function NestRow({ nest }: { nest: Nest }): JSX.Element {
  const isPart = nest.tuned_with !== undefined && nest.tuned_with !== nest.function;
  return (
    <tr>
      <Share of={nest.share} />
      <td class="number">
        {nest.speedup === undefined ? (
          "–"
        ) : (
          <>
            <b class={nest.speedup > 1 ? "gain" : undefined}>{times(nest.speedup)}</b>
            <small>{nest.measured_in_program ? "in the program" : "in its job"}</small>
          </>
        )}
      </td>
      <td class="names nest">
        <b>{nest.function}</b>
        {isPart && `, as part of ${nest.tuned_with ?? ""}`}
        <small>
          {[`${nest.file}:${nest.line}`, counted(nest.calls, "call"), assignments(nest.sizes)]
            .filter(Boolean)
            .join(" · ")}
        </small>
        {nest.notes.map((note) => (
          <p key={note}>{note}</p>
        ))}
      </td>
      <td class="names">
        {nest.jobs.map((job, at) => (
          <p key={at}>
            {job.job_id ? <a href={jobHref(job.job_id)}>job {job.job_id}</a> : "a stored result"}
            <small>
              {[assignments(job.sizes), job.captured && "captured data", job.reused && "reused"]
                .filter(Boolean)
                .join(", ")}
            </small>
          </p>
        ))}
      </td>
    </tr>
  );
}

function LeftOut({ report }: { report: ProgramReport }): JSX.Element {
  const { left_out: parts, more_left_out: more } = report;
  const unlisted =
    parts.length > 0 ? `And ${more} more.` : `${WITHHELD} the ${counted(more, "part")}.`;
  return (
    <Card title="Not compared, since it varies in the original's own output">
      <ul class="printed">
        {parts.map((part, at) => (
          <li key={at}>{part}</li>
        ))}
      </ul>
      {more > 0 && <p class="remark">{unlisted}</p>}
    </Card>
  );
}

function Finished({ program }: { program: Program & ProgramReport }): JSX.Element {
  const { flags_alone: flags, original_seconds: before, speedup } = program;
  return (
    <>
      <Notice kind="note" text={program.verdicts.join("\n")} />
      <dl class={program.tuned ? "stats won" : "stats"}>
        <Stat label="Speed-up" value={times(speedup)}>
          {program.tuned ? interval(program.speedup_interval) : "the original stays"}
        </Stat>
        <Stat label="Original" value={seconds(before)}>
          per run
        </Stat>
        {program.tuned && (
          <Stat label="Now" value={seconds(before / speedup)}>
            per run
          </Stat>
        )}
        {flags && (
          <Stat label="Flags alone" value={times(flags.speedup)}>
            {flags.same_output ? interval(flags.speedup_interval) : "with another output"}
          </Stat>
        )}
        <TimeUsed program={program} />
      </dl>
      <Card title="Nests">
        <Table label="Nests" columns={[">Share", ">Gain", "Nest", "Jobs"]}>
          {program.kernels.map((nest, at) => (
            <NestRow key={at} nest={nest} />
          ))}
          {program.rest_share > 0 && (
            <tr>
              <Share of={program.rest_share} />
              <td class="number">–</td>
              <td class="names" colSpan={2}>
                All the rest
              </td>
            </tr>
          )}
        </Table>
      </Card>
      {program.left_out.length + program.more_left_out > 0 && <LeftOut report={program} />}
      {program.tuned && (
        <Card title="To build it so again" remark={`Its new loops are in ${program.lock ?? ""}.`}>
          <p class="printed">{program.build_command || `${WITHHELD} the command.`}</p>
        </Card>
      )}
    </>
  );
}

function Steps({ program }: { program: Program }): JSX.Element {
  return (
    <Card title="Steps">
      <Table label="Steps" columns={[">Began at", "Step"]}>
        {program.steps.map(({ text, began_seconds: began, job_id: job }, at) => (
          <tr key={at}>
            <td class="number">{duration(began)}</td>
            <td class="names">{job ? <a href={jobHref(job)}>{text}</a> : text}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

function hasReport(program: Program): program is Program & ProgramReport {
  return "kernels" in program;
}

export function ProgramView({ server, id }: { server: Server; id: number }): JSX.Element {
  const answer = useAnswer(
    useMemo(
      () => ({
        ask: () => server.program(id),
        // One that seems lost may be heard of again.
        repeatMs: ({ state }: Program) =>
          state === "running" || state === "lost" ? REFRESH_MS : undefined,
      }),
      [server, id],
    ),
  );
  const program = answer.value;
  if (!program) return <Pending answer={answer} />;
  const facts = [
    program.folder,
    program.build && `built by ${program.build}`,
    program.run && `run by ${program.run}`,
    `${moment(program.started_unix_seconds)}, by ${program.submitter}`,
  ];
  return (
    <>
      <Heading title={`Program ${id}: ${nameOf(program)}`}>
        <ProgramState program={program} />
      </Heading>
      <ul class="facts">{facts.map((fact) => fact && <li key={fact}>{fact}</li>)}</ul>
      {hasReport(program) ? <Finished program={program} /> : <Unfinished program={program} />}
      <Steps program={program} />
    </>
  );
}
