// What the page reads of the server's JSON. docs/dashboard.md describes the routes.

export type Objective = "time" | "energy" | "edp" | "stalls";
export type Sizes = Record<string, number>;

export interface Readings {
  joules?: number;
  dram_joules?: number;
  cycles?: number;
  instructions?: number;
  stall_cycles?: number;
  l1_misses?: number;
  l2_misses?: number;
  llc_misses?: number;
}

export interface Measurement extends Readings {
  seconds: number;
  samples: number[];
  metrics?: Record<string, { source: string }>;
  reduced_sizes?: Sizes;
}

export interface Machine {
  class: string;
  cpu_model: string;
  cores: number;
}

export interface Step {
  text: string;
  /** A step of a later release has none. */
  words?: string;
}

/** From a name, such as "tile of S0.k", to its value. */
export type Knobs = Record<string, number>;

export interface Result {
  speedup: number | null;
  speedup_interval?: [number, number] | null;
  baseline: Measurement | null;
  best: (Measurement & { recipe: string; confirmed: boolean }) | null;
  tuned?: boolean;
  why_original?: string;
  checks?: string[];
  best_trial?: number | null;
  /** The user's compiler, where it builds what is timed. */
  cc?: string;
  /** Of the loop in which the winner spends most time. */
  estimate?: { time_share: number; cycles_per_iteration: number; bound_by: string; port?: string };
}

export interface Demands {
  bytes: number[];
  limit_seconds: number;
  ceiling_seconds: { arithmetic: number; chain: number };
}

export interface Roofline {
  roof: { bytes_per_second: number[] };
  operations: number;
  any_order: Demands;
  gain_left: number | null;
  original: { seconds: number | null; estimate: Demands };
  best?: { seconds: number | null; estimate: Demands };
}

export interface ListedJob extends Result {
  job_id: number;
  state: "queued" | "running" | "done" | "failed" | "cancelled";
  phase?: "baseline" | "search" | "confirm";
  waiting_for?: string;
  file: string;
  /** A report has neither of these two. */
  folder?: string;
  meaning?: string;
  function: string;
  sizes: Sizes;
  search_sizes?: Sizes;
  settings: Record<string, string>;
  threads: number;
  fp: string;
  cold: boolean;
  target: string;
  space: string;
  objective: Objective;
  other_objectives?: Partial<Record<Objective, Result>>;
  machine: Machine | null;
  roofline?: Roofline;
  unavailable: Record<string, string>;
  trials: number;
  failures: Record<string, number>;
  budget_seconds: number;
  used_seconds: number;
  best_job_id?: number;
  note?: string;
  warnings: string[];
  error?: string;
  submitter?: string;
  forgotten_by?: string;
  imported_by?: string;
  pruned?: boolean;
  submitted_unix_seconds: number;
}

export interface Job extends ListedJob {
  best: (NonNullable<Result["best"]> & { steps: Step[] }) | null;
  revision: number;
  command: string;
  search_baseline: Measurement | null;
  remedies: Record<string, string>;
  verdicts: string[];
}

export interface BestJob extends ListedJob {
  best_for: Objective[];
}

export interface Page<Item> {
  items: Item[];
  next_before: number | null;
}

export interface ListedProgram {
  program_id: number;
  state: "running" | "done" | "failed" | "interrupted" | "lost";
  folder: string;
  /** Null on a named server, as is the next. */
  build: string | null;
  run: string | null;
  submitter: string;
  started_unix_seconds: number;
  budget_seconds: number;
  used_seconds: number;
  step: string;
  speedup: number | null;
  tuned?: boolean;
  flag_gains_as_much?: boolean;
}

export interface Program extends ListedProgram {
  steps: { text: string; began_seconds: number; job_id: number | null }[];
  error?: string;
}

export interface Nest {
  file: string;
  line: number;
  function: string;
  share: number;
  calls: number;
  sizes: Sizes;
  speedup?: number;
  measured_in_program?: boolean;
  tuned_with?: string;
  notes: string[];
  jobs: { job_id: number; sizes: Sizes; reused: boolean; captured?: boolean }[];
}

interface Gain {
  speedup: number;
  speedup_interval: [number, number] | null;
}

/** What a program has besides, once it is done. */
export interface ProgramReport extends Gain {
  verdicts: string[];
  original_seconds: number;
  flags_alone: (Gain & { same_output: boolean }) | null;
  kernels: Nest[];
  rest_share: number;
  left_out: string[];
  more_left_out: number;
  lock: string | null;
  build_command: string;
}

export interface Trial extends Readings {
  number: number;
  recipe: string;
  knobs: Knobs;
  outcome: string;
  seconds: number | null;
  drift?: number;
  predicted: { cycles: number };
  finished_at_seconds: number;
}

export interface FullTrial extends Trial {
  steps: Step[];
  samples?: number[];
  rival_samples?: number[];
  metrics?: Measurement["metrics"];
  detail?: string;
  worker: string;
}

export interface Worker {
  name: string;
  machine: Machine;
  /** Null also where it is busy with a job that the reader may not see. */
  job_id: number | null;
  busy: boolean;
  trials: number;
  version: string;
  confined: boolean;
  draining: boolean;
  obstacle?: string;
  metrics: Record<string, { available: boolean; detail: string }>;
  noise: Record<string, { quiet: boolean; detail: string }>;
}

export interface Workers {
  workers: Worker[];
  /** Of a private server, which starts a worker on it for each job. */
  own_machine?: Machine;
}

// The rest is proto/iteration_space.proto.

export interface Form {
  constant: number;
  factors: number[];
  floors: { factor: number; of: Form }[];
  denominator: number;
}

export interface Axis {
  loop: string;
  first: number;
  last: number;
}

export interface Loop {
  name: string;
  kind: "tiles" | "loop" | "copies" | "lanes";
  count: number;
  parallel: boolean;
}

export interface Statement {
  name: string;
  line: number;
  iterators: string[];
  place: Form[];
  loops: Loop[];
  pieces: { constraints: Form[]; time: Form[] }[];
}

export interface Plane {
  axes: [Axis, Axis];
  held: { loop: string; value: number }[];
  statements: Statement[];
}

export interface Space {
  planes: Plane[];
}
