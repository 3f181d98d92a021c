import type { ListedProgram } from "../data/types";

/** Its folder's, since a named server is not told its commands. */
export function nameOf({ folder }: ListedProgram): string {
  return folder.split("/").filter(Boolean).at(-1) ?? "/";
}

/** Of the budget. It may end sooner. */
export function secondsLeft(program: ListedProgram): number {
  return Math.max(0, program.budget_seconds - program.used_seconds);
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}
