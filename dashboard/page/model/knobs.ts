// The numbers in recipes that a heat map can take as its axes.

import type { Knobs } from "../data/types";

/** Those with most values come first. */
export function knobsOf(all: Knobs[]): string[] {
  const values = new Map<string, Set<number>>();
  for (const knobs of all) {
    for (const [name, value] of Object.entries(knobs))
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
