import type { Job } from "../data/types";

/** As client/kernel_flags.cc writes words: plain characters, quoted runs and escaped quotes. */
const SUBMIT = /^tunectl submit( (?:[\w%+,./:=@ -]|'[^']*'|\\')+)$/;

function shellWord(word: string): string {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * To paste into a shell, in the folder from which the job was submitted. A job's command is
 * whatever its submitter sent, so it is taken only where a shell would see nothing but words.
 */
export function applyCommand(
  job: Pick<Job, "command" | "file" | "function">,
  recipe: string,
): string {
  const file = job.file.startsWith("-") ? `./${job.file}` : job.file;
  const kernel =
    SUBMIT.exec(job.command)?.[1] ?? ` ${shellWord(file)} --function ${shellWord(job.function)}`;
  return `tunectl apply${kernel} --recipe ${shellWord(recipe)}`;
}
