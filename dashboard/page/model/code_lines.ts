import { parser } from "@lezer/cpp";
import { classHighlighter, highlightCode } from "@lezer/highlight";
import { diffArrays } from "diff";

/** A longer file is shown without colours, which would take seconds. */
const LONGEST_HIGHLIGHTED = 500_000;
const DIFF_PATIENCE_MS = 2000;
const CONTEXT_LINES = 60;

export interface Token {
  text: string;
  classes: string;
}

export interface Line {
  tokens: Token[];
  /** The other file lacks it. */
  differs: boolean;
  /** It is close to a difference, or else to the start. */
  matters: boolean;
}

function tokenise(lines: string[]): Token[][] {
  const text = lines.join("\n");
  if (text.length > LONGEST_HIGHLIGHTED) return lines.map((line) => [{ text: line, classes: "" }]);
  const tokens: Token[][] = [[]];
  highlightCode(
    text,
    parser.parse(text),
    classHighlighter,
    (piece, classes) => tokens.at(-1)?.push({ text: piece, classes }),
    () => tokens.push([]),
  );
  return tokens;
}

function textLines(bytes: Uint8Array): string[] {
  return new TextDecoder()
    .decode(bytes)
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
}

/** Two files of C, highlighted, each with what it has that the other lacks. */
export function compareFiles(left: Uint8Array, right: Uint8Array): [Line[], Line[]] {
  const texts = [textLines(left), textLines(right)] as const;
  const changes = diffArrays(...texts, { timeout: DIFF_PATIENCE_MS }) ?? [];
  const sideOf = (text: string[], own: "removed" | "added"): Line[] => {
    const lines = tokenise(text).map((tokens, at) => ({
      tokens,
      differs: false,
      matters: at < CONTEXT_LINES,
    }));
    let at = 0;
    for (const change of changes) {
      const isShared = !change.added && !change.removed;
      const end = isShared || change[own] ? at + change.count : at;
      if (!isShared) {
        for (const line of lines.slice(at, end)) line.differs = true;
        for (const line of lines.slice(Math.max(0, at - CONTEXT_LINES), end + CONTEXT_LINES)) {
          line.matters = true;
        }
      }
      at = end;
    }
    return lines;
  };
  return [sideOf(texts[0], "removed"), sideOf(texts[1], "added")];
}
