import type { JSX } from "preact";

import { parseStep, stepTexts } from "../model/recipe";
import { inWords } from "../model/recipe_words";

/** With `other`, the steps that it lacks stand out. */
export function Recipe({ recipe, other }: { recipe: string; other?: string }): JSX.Element {
  const steps = stepTexts(recipe);
  if (steps.length === 0) return <p>The loops keep their order, and are only generated afresh.</p>;
  const shared = new Set(stepTexts(other ?? recipe));
  return (
    <ol class="recipe">
      {steps.map((text, at) => (
        <li key={at} class={shared.has(text) ? undefined : "differs"}>
          <span>{inWords(parseStep(text))}</span>
          <code>{text}</code>
        </li>
      ))}
    </ol>
  );
}
