import type { JSX } from "preact";

import type { Step } from "../data/types";

/** With `other`, the steps that it lacks stand out. */
export function Recipe({ steps, other }: { steps: Step[]; other?: Step[] }): JSX.Element {
  if (steps.length === 0) return <p>The loops keep their order, and are only generated afresh.</p>;
  const shared = new Set((other ?? steps).map(({ text }) => text));
  return (
    <ol class="recipe">
      {steps.map(({ text, words }, at) => (
        <li key={at} class={shared.has(text) ? undefined : "differs"}>
          <span>{words}</span>
          <code>{text}</code>
        </li>
      ))}
    </ol>
  );
}
