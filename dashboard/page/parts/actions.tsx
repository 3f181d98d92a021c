import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Bytes } from "../data/source";
import type { Job } from "../data/types";
import { applyCommand } from "../model/apply_command";
import { Notice } from "./layout";

/** "solver.tuned.c" for "src/solver.c". */
function fileName(job: Job, suffix: string): string {
  return `${(job.file.split("/").at(-1) ?? "").replace(/(\.xfor)?\.c$/, "")}.${suffix}.c`;
}

function save(bytes: Bytes, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

interface Props {
  job: Job;
  recipe: string;
  /** Ends the file's name. */
  suffix: string;
  file: () => Promise<Bytes>;
  /** It is the function alone, and must not pass for a file that replaces the user's. */
  isExcerpt: boolean;
}

export function Actions({ job, recipe, suffix, file, isExcerpt }: Props): JSX.Element {
  const [state, setState] = useState<"idle" | "fetching" | "copied">("idle");
  const [trouble, setTrouble] = useState("");
  useEffect(() => {
    if (state !== "copied") return;
    const timer = setTimeout(() => setState("idle"), 2000);
    return () => clearTimeout(timer);
  }, [state]);

  const download = async () => {
    setTrouble("");
    setState("fetching");
    try {
      save(await file(), isExcerpt ? `${job.function}.${suffix}.excerpt.c` : fileName(job, suffix));
    } catch (error) {
      setTrouble((error as Error).message);
    }
    setState("idle");
  };
  const copy = async () => {
    const command = applyCommand(job, recipe);
    setTrouble("");
    try {
      await navigator.clipboard.writeText(command);
      setState("copied");
    } catch {
      setTrouble(`The browser would not copy it. The command is:\n${command}`);
    }
  };
  return (
    <>
      <div class="actions">
        <button
          class="primary"
          aria-busy={state === "fetching"}
          onClick={() => void (state === "fetching" || download())}
        >
          {isExcerpt ? "Download the function" : "Download C"}
        </button>
        <button aria-live="polite" onClick={() => void copy()}>
          {state === "copied" ? "Copied" : "Copy apply command"}
        </button>
      </div>
      {trouble && <Notice kind="error" text={trouble} />}
    </>
  );
}
