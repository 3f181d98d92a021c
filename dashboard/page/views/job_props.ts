import type { Snapshot } from "../data/follow_job";
import type { JobSource } from "../data/source";

/** What each view of one job is given. */
export interface JobProps {
  source: JobSource;
  snapshot: Snapshot;
  options: URLSearchParams;
}
