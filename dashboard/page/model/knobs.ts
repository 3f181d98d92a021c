// The numbers in recipes that a heat map can take as its axes.

import type { Trial } from "../data/types";
import { option, parseStep, positional, type Step } from "./recipe";

/** From a knob's name, such as "tile of S0.k", to its value. */
export type Settings = Map<string, number>;
type Setting = [name: string, value: number];

const STEPS_WITH_KNOBS = /\b(?:tile|shift|jam|vector|offsets)\([^;]*\)/g;

function settingsOfStep(step: Step): Setting[] {
  const [target = "", count] = positional(step);
  const named = (kind: string) =>
    step.arguments.map(({ name, value }): Setting => [
      `${kind} of ${step.subject}.${name}`,
      Number(value),
    ]);
  const strip = (kind: string): Setting[] => [
    [`${kind} of ${target}`, Number(count)],
    [`lag of ${target}`, Number(option(step, "lag"))],
  ];
  switch (step.name) {
    case "tile":
      return named("tile");
    case "shift":
      return named("offset");
    case "jam":
      return strip("copies");
    case "vector":
      return strip("lanes");
    case "offsets":
      return positional(step).map((value, index) => [
        `hole ${index + 1} of ${step.subject}`,
        Number(value),
      ]);
    default:
      return [];
  }
}

/** Each trial's settings. A loop that is tiled twice has two knobs. */
export function settingsOf(trials: Trial[]): Settings[] {
  // Recipes are mutations of each other, and so share most of their steps.
  const known = new Map<string, Setting[]>();
  return trials.map(({ recipe }) => {
    const settings: Settings = new Map();
    for (const text of recipe.match(STEPS_WITH_KNOBS) ?? []) {
      let found = known.get(text);
      if (!found) {
        found = settingsOfStep(parseStep(text)).filter(([, value]) => Number.isFinite(value));
        known.set(text, found);
      }
      for (const [name, value] of found) {
        let free = name;
        for (let level = 2; settings.has(free); level++) free = `${name}, level ${level}`;
        settings.set(free, value);
      }
    }
    return settings;
  });
}

/** Those with most values come first. */
export function knobsOf(all: Settings[]): string[] {
  const values = new Map<string, Set<number>>();
  for (const settings of all) {
    for (const [name, value] of settings)
      values.set(name, (values.get(name) ?? new Set<number>()).add(value));
  }
  return [...values]
    .sort(([a, x], [b, y]) => y.size - x.size || a.localeCompare(b))
    .map(([name]) => name);
}

export interface Bins {
  labels: string[];
  /** A trial may not have the knob. */
  labelOf: (value: number | undefined) => string;
}

/** In rising order. Neighbours share a bin where there are more values than `most`. */
export function binsOf(values: (number | undefined)[], most: number): Bins {
  const sorted = [...new Set(values)].filter((value) => value !== undefined).sort((a, b) => a - b);
  const labels = new Map<number | undefined, string>(
    values.includes(undefined) ? [[undefined, "none"]] : [],
  );
  const size = Math.ceil(sorted.length / Math.max(1, most - labels.size));
  for (let start = 0; start < sorted.length; start += size) {
    const bin = sorted.slice(start, start + size);
    const label = [...new Set([bin[0], bin.at(-1)])].join("–");
    for (const value of bin) labels.set(value, label);
  }
  return { labels: [...new Set(labels.values())], labelOf: (value) => labels.get(value) ?? "" };
}
