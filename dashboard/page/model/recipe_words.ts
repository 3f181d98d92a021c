import { listed } from "./format";
import { type Clause, option, positional, type Step } from "./recipe";

const isNumber = (word: string) => /^\d+$/.test(word);

/** "S0.k.1" is "S0's tile loop k.1". */
function loop(reference = ""): string {
  const [statement = "", ...name] = reference.split(".");
  return `${statement}'s ${isNumber(name.at(-1) ?? "") ? "tile loop" : "loop"} ${name.join(".")}`;
}

function when(step: Step, once: string): string {
  const at = option(step, "at") ?? "";
  return at.includes(".") ? `in each iteration of ${loop(at)}` : `once, ${once} ${at}'s nest`;
}

function lag(step: Step, what: string): string {
  const behind = option(step, "lag");
  return behind ? `, each ${what} ${behind} behind the one before` : "";
}

function order({ subject, arguments: rows }: Clause): string {
  const sums = rows.map(({ value }) => value).filter((value) => !value.startsWith("["));
  return `${subject} by (${sums.join(", ")})`;
}

function read(reference = ""): string {
  const [array = "", number] = reference.split(".");
  return number ? `read ${number} of ${array}` : `what is read of ${array}`;
}

type Describe = (step: Step, ...values: string[]) => string;

const WORDS: Record<string, Describe> = {
  expand: (step, array) => `Give ${array} a copy of its own ${when(step, "for")}`,
  store: ({ subject }, scalar) => `Keep ${scalar} in the element that ${subject} assigns`,
  split: ({ subject }, sum) => `Cut ${subject} where ${sum} is negative, zero and positive`,
  peel: (_, statement) =>
    `Run the border cases of ${statement} apart, so that the rest needs no tests`,
  collapse: (_, merged) => `Merge ${loop(merged)} into the loop around it`,
  unsum: ({ subject }, ...terms) =>
    `Add terms ${listed(terms)} of ${subject}'s sum in earlier updates`,
  reassociate: (_, ...statements) => `Let ${listed(statements)} combine terms in any order`,
  reciprocal: (_, statement) => `Multiply by reciprocals in ${statement}, in place of dividing`,

  distribute: (step, ...groups) => {
    const at = option(step, "at");
    return `Give ${listed(groups)} each a copy of ${at ? `the loop ${at}` : "the outermost loop"}`;
  },
  fuse: (_, ...loops) => `Join ${listed(loops.map(loop))} into one`,
  permute: ({ subject }, ...loops) =>
    `Nest ${subject}'s loops as ${loops.join(", ")}, from the outside in`,
  shift: ({ subject, arguments: shifts }) =>
    `Offset ${subject} by ${listed(shifts.map(({ name, value }) => `${value} along ${name}`))}`,
  skew: (_, skewed, sum) => `Skew ${loop(skewed)} by adding ${sum}`,
  offsets: (_, ...values) => `Fill the xfor's holes with ${listed(values)}`,
  reverse: (_, reversed) => `Run ${loop(reversed)} backwards`,
  schedule: ({ clauses }) => `Order ${listed(clauses.map(order))}`,
  tile: ({ subject, arguments: sizes }) =>
    `Cut ${subject}'s loops into tiles of ${listed(sizes.map(({ name, value }) => `${value} along ${name}`))}`,
  jam: (step, jammed, copies) =>
    `Run ${copies} iterations of ${loop(jammed)} together, innermost${lag(step, "copy")}`,
  unroll: (_, unrolled) => `Unroll ${loop(unrolled)} in full`,
  vector: (step, strip, lanes) => {
    const width = option(step, "width");
    const vectors = width ? `, ${width} to a vector` : "";
    return `Run ${lanes} iterations of ${loop(strip)} as vector lanes${vectors}${lag(step, "lane")}`;
  },
  parallel: (step, shared) =>
    `Share ${loop(shared)} among ${option(step, "threads") ?? "OpenMP's"} threads`,

  pack: (step, array) =>
    `Copy ${read(array)} into a buffer, in the order of use, ${when(step, "before")}`,
  stage: (step, array) => `Work on a dense copy of ${array}, made ${when(step, "around")}`,
  offload: (step) => {
    const memory = option(step, "memory") ?? "";
    const overlap = option(step, "buffers") === "2" ? ", in 2 buffers that take turns" : "";
    return `Run each tile from a separate memory${memory && ` of ${memory} bytes`}${overlap}`;
  },
  prefetch: (_, statement, ahead) =>
    `Prefetch what ${statement} will touch ${ahead} iterations later`,
  threshold: (_, statement, points) =>
    `Leave calls with fewer than ${points} iterations of ${statement} to the original loops`,
  pragma: (step, statement) => {
    const copies = option(step, "unroll") ?? "";
    const wish = copies === "1" ? "not to unroll" : `for ${copies} copies of`;
    return `Ask the compiler ${wish} ${statement}'s innermost loop`;
  },

  target: (_, set) =>
    set === "build" ? "Use the build's own instructions" : `Compile the loops for ${set}`,
  contract: (step, ...sides) => {
    const last = option(step, "last");
    const where = last
      ? `, where groups of ${last} leave iterations of ${option(step, "at") ?? ""} over`
      : "";
    const products = sides.map((side) => (side === "none" ? "no product" : `the ${side} product`));
    return `In the sums of ${step.subject}, fuse ${listed(products)}${where}`;
  },
};

/** Undefined for a step of a later release. */
export function inWords(step: Step): string | undefined {
  return Object.hasOwn(WORDS, step.name)
    ? WORDS[step.name]?.(step, ...positional(step))
    : undefined;
}
