import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { type Bytes, Interruption } from "../data/source";
import { useAnswer } from "../data/use_answer";
import { compareFiles, type Line } from "../model/code_lines";
import { counted } from "../model/format";
import { Absent, Pending } from "./layout";

const LINES_PER_UNFOLDING = 1000;

/** Generated code starts with macros and guards, and a reader has come for the loops. */
function lineOfInterest(lines: Line[]): number {
  const isLoop = ({ tokens }: Line) => tokens.some(({ text }) => text === "for" || text === "xfor");
  const depthOf = ({ tokens }: Line) => /^\s*/.exec(tokens[0]?.text ?? "")?.[0].length ?? 0;
  const differing = lines.filter((line) => line.differs);
  const loops = (differing.length > 0 ? differing : lines.filter((line) => line.matters)).filter(
    isLoop,
  );
  const deepest =
    loops.reduce((a, b) => (a && depthOf(a) >= depthOf(b) ? a : b), loops[0]) ?? differing[0];
  return deepest ? lines.indexOf(deepest) : 0;
}

function Pane({ title, lines }: { title: string; lines: Line[] }): JSX.Element {
  const [unfolded, setUnfolded] = useState<number[]>([]);
  const pane = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    const line = pane.current?.querySelector<HTMLElement>(
      `[data-line="${lineOfInterest(lines) + 1}"]`,
    );
    if (line) pane.current?.scrollTo(0, line.offsetTop - 160);
  }, [lines]);

  const isShown = (at: number) =>
    lines[at]?.matters !== false ||
    unfolded.some((start) => at >= start && at < start + LINES_PER_UNFOLDING);
  const rows: JSX.Element[] = [];
  for (let at = 0; at < lines.length; at++) {
    const [start, line] = [at, lines[at]];
    if (line && isShown(at)) {
      rows.push(
        <div key={at} class={line.differs ? "line differs" : "line"} data-line={at + 1}>
          {line.tokens.map(({ text, classes }, place) =>
            classes ? (
              <span key={place} class={classes}>
                {text}
              </span>
            ) : (
              text
            ),
          )}
        </div>,
      );
      continue;
    }
    while (!isShown(at + 1)) at++;
    rows.push(
      <button key={start} class="fold" onClick={() => setUnfolded([...unfolded, start])}>
        Show more of {counted(at + 1 - start, "line")} that both have
      </button>,
    );
  }
  return (
    <div class="pane">
      <h3>{title}</h3>
      <pre ref={pane} role="group" aria-label={`C of ${title}`} tabIndex={0}>
        <code>{rows}</code>
      </pre>
    </div>
  );
}

interface Props {
  titles: [string, string];
  /** Is called again whenever it is another function. */
  files: () => readonly [Promise<Bytes>, Promise<Bytes>];
}

/** Each side's lines, or why it has none. A file whose partner is missing is still shown. */
async function sidesOf(files: Props["files"]): Promise<(Line[] | string)[]> {
  const settled = await Promise.allSettled(files());
  const present = settled.flatMap((one) => (one.status === "fulfilled" ? [one.value] : []));
  const [first = new Uint8Array(), second = first] = present;
  const lines = compareFiles(first, second);
  return settled.map((one, at) => {
    if (one.status === "fulfilled") return lines[at] ?? [];
    if (one.reason instanceof Interruption) throw one.reason;
    return (one.reason as Error).message;
  });
}

export function CodePanes({ titles, files }: Props): JSX.Element {
  const answer = useAnswer(useMemo(() => ({ ask: () => sidesOf(files) }), [files]));
  if (!answer.value) return <Pending answer={answer} />;
  return (
    <div class="pair">
      {answer.value.map((side, at) =>
        typeof side === "string" ? (
          <Absent key={at} reason={`${titles[at] ?? ""}: ${side}`} />
        ) : (
          <Pane key={at} title={titles[at] ?? ""} lines={side} />
        ),
      )}
    </div>
  );
}
