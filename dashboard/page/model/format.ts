import type { ListedJob, Sizes } from "../data/types";

const PREFIXES = ["a", "f", "p", "n", "µ", "m", "", "k", "M", "G", "T", "P", "E"];
const NO_PREFIX = PREFIXES.indexOf("");

/** Three digits. A round number, such as a tick, is shown without its trailing zeros. */
export type Format = (value: number, isRound?: boolean) => string;

export const plain: Format = (value, isRound) => {
  const rounded = Number(value.toPrecision(3));
  return isRound || rounded === 0 || rounded >= 100 ? String(rounded) : rounded.toPrecision(3);
};

/** With a decimal prefix: "4.21 mJ". */
export function inUnit(unit: string, highestPrefix = "E"): Format {
  return (value, isRound) => {
    const rounded = Number(value.toPrecision(3));
    const thousands = rounded === 0 ? 0 : Math.floor(Math.log10(Math.abs(rounded)) / 3);
    const index = Math.max(0, Math.min(NO_PREFIX + thousands, PREFIXES.indexOf(highestPrefix)));
    const digits = plain(rounded / 1000 ** (index - NO_PREFIX), isRound);
    return `${digits} ${PREFIXES[index] ?? ""}${unit}`.trim();
  };
}

export const seconds = inUnit("s", "");
export const joules = inUnit("J");
export const amount = inUnit("");
export const times: Format = (value, isRound) => `${plain(value, isRound)}×`;

export function whole(value: number): string {
  return value.toLocaleString("en-US");
}

export function duration(total: number): string {
  const rounded = Math.round(total);
  if (rounded < 120) return `${rounded} s`;
  const minutes = Math.floor(rounded / 60);
  if (minutes < 120) return `${minutes} min ${rounded % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function moment(unixSeconds: number): string {
  const style = { dateStyle: "medium", timeStyle: "short" } as const;
  return new Date(unixSeconds * 1000).toLocaleString(undefined, style);
}

export function counted(count: number, noun: string): string {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** "cut off" for "cut_off". */
export function spaced(name: string): string {
  return name.replaceAll("_", " ");
}

export function sentence(words: string): string {
  return `${words.charAt(0).toUpperCase()}${words.slice(1)}${/[.?]$/.test(words) ? "" : "."}`;
}

export function listed(items: string[]): string {
  return new Intl.ListFormat("en-GB").format(items);
}

export function assignments(values: Sizes | Record<string, string>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${String(value)}`)
    .join(", ");
}

/** With its folder, where that is known. */
export function pathOf({ file, folder }: Pick<ListedJob, "file" | "folder">): string {
  return !folder || file.startsWith("/")
    ? file
    : `${folder.replace(/\/$/, "")}/${file.replace(/^\.\//, "")}`;
}

/** The same for jobs whose function, and all that it uses, is the same. */
export function versionOf({ meaning }: Pick<ListedJob, "meaning">): string {
  return meaning ? `version ${meaning.slice(0, 7)}` : "";
}

/** The sizes, and whatever else of a job's key is not the default. */
export function keyOf(job: ListedJob): string {
  return [
    assignments(job.sizes),
    assignments(job.settings),
    job.threads !== 1 && counted(job.threads, "thread"),
    job.fp !== "strict" && `${job.fp} floating point`,
    job.cold && "cold caches",
    job.target === "cuda" && "for a GPU",
    job.space === "xfor" && "xfor steps only",
  ]
    .filter(Boolean)
    .join(", ");
}
