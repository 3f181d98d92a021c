// Small pieces that every view is made of.

import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";

import type { ListedJob, ListedProgram } from "../data/types";
import type { Answer } from "../data/use_answer";
import { Chart, type Drawing } from "../plots/chart";

interface Parent {
  children?: ComponentChildren;
}

/** `title` also names the browser's tab. */
export function Heading({ title, children }: Parent & { title: string }): JSX.Element {
  useEffect(() => {
    document.title = `${title} · tunectl`;
  }, [title]);
  return (
    <div class="heading">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

interface CardProps extends Parent {
  title: string;
  remark?: string;
  controls?: ComponentChildren;
  isWide?: boolean;
}

export function Card({ title, remark, controls, isWide, children }: CardProps): JSX.Element {
  return (
    <section class={isWide ? "card wide" : "card"} aria-label={title}>
      <header>
        <h2>{title}</h2>
        {controls && <div class="controls">{controls}</div>}
      </header>
      {children}
      {remark && <p class="remark">{remark}</p>}
    </section>
  );
}

/** The server marks commands in its messages with backticks. */
export function Prose({ text }: { text: string }): JSX.Element {
  return (
    <>
      {text
        .split(/`([^`\n]+)`/)
        .map((piece, at) => (at % 2 ? <code key={at}>{piece}</code> : piece))}
    </>
  );
}

/** Stands where something would have been, and says why it is not. */
export function Absent({ reason }: { reason: string }): JSX.Element {
  return (
    <div class="absent">
      {reason.split("\n").map((line) => (
        <p key={line}>
          <Prose text={line} />
        </p>
      ))}
    </div>
  );
}

export function Figure({ of }: { of: Drawing | string }): JSX.Element {
  return typeof of === "string" ? <Absent reason={of} /> : <Chart drawing={of} />;
}

/** For an answer that has no value. */
export function Pending({ answer }: { answer: Answer<unknown> }): JSX.Element {
  return answer.error === undefined ? (
    <p class="absent loading" role="status">
      Loading…
    </p>
  ) : (
    <div role="alert">
      <Absent reason={answer.error} />
    </div>
  );
}

/** Lines and spaces are kept, as a compiler's messages need. */
export function Notice({ kind, text }: { kind: "error" | "note"; text: string }): JSX.Element {
  return <p class={`notice ${kind}`}>{text}</p>;
}

export function Badge({ tone, children }: Parent & { tone: string }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

const PHASES = { baseline: "timing the original", search: "searching", confirm: "confirming" };

export function State({ job }: { job: ListedJob }): JSX.Element {
  return <Badge tone={job.state}>{job.phase ? PHASES[job.phase] : job.state}</Badge>;
}

export function ProgramState({ program }: { program: ListedProgram }): JSX.Element {
  return <Badge tone={program.state}>{program.state}</Badge>;
}

export function Stat({
  label,
  value,
  children,
}: Parent & { label: string; value: string }): JSX.Element {
  return (
    <div class="stat">
      <dt>{label}</dt>
      <dd>
        <strong>{value}</strong>
        <span>{children}</span>
      </dd>
    </div>
  );
}

interface TableProps extends Parent {
  label: string;
  /** A leading '>' marks a column of numbers, and a leading '?' one that a narrow window drops. */
  columns: string[];
}

export function Table({ label, columns, children }: TableProps): JSX.Element {
  return (
    <div class="scrolls" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => {
              const [, optional, number, name] = /^(\?)?(>)?(.*)$/.exec(column) ?? [];
              return (
                <th
                  key={column}
                  scope="col"
                  class={[optional && "optional", number && "number"].filter(Boolean).join(" ")}
                >
                  {name}
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  /** From values to the words for them. */
  choices: [string, string][];
  onChange: (value: string) => void;
}

export function Choice({ label, value, choices, onChange }: ChoiceProps): JSX.Element {
  return (
    <label>
      <span>{label}</span>
      <select
        aria-label={label}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value)}
      >
        {choices.map(([choice, words]) => (
          <option key={choice} value={choice}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );
}
