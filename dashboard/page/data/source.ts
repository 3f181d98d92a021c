import type { FullTrial, Job, Space, Trial } from "./types";

export type Bytes = Uint8Array<ArrayBuffer>;

/** One job's data, from a server or from a report. Calls reject with a message for the reader. */
export interface JobSource {
  readonly isLive: boolean;
  job(): Promise<Job>;
  /** The finished ones with numbers above `after`, in order. */
  trials(after: number): Promise<Trial[]>;
  trial(number: number): Promise<FullTrial>;
  original(): Promise<Bytes>;
  best(): Promise<Bytes>;
  code(number: number): Promise<Bytes>;
  space(number: number): Promise<Space>;
}

/** A failure that may pass, so that the call is worth making again. */
export class Interruption extends Error {}
