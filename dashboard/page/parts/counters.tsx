import type { JSX } from "preact";

import type { FullTrial, Job, Measurement, Readings } from "../data/types";
import { amount, type Format, joules, seconds } from "../model/format";
import { Prose, Table } from "./layout";

const METRICS: [keyof Readings | "seconds", string, Format][] = [
  ["seconds", "Time", seconds],
  ["joules", "Energy", joules],
  ["dram_joules", "Energy of memory", joules],
  ["cycles", "Cycles", amount],
  ["instructions", "Instructions", amount],
  ["stall_cycles", "Stall cycles", amount],
  ["l1_misses", "L1 misses", amount],
  ["l2_misses", "L2 misses", amount],
  ["llc_misses", "Last-level misses", amount],
];

type Column = [title: string, readings: Measurement | FullTrial | null];

/** Per call, as they were read. Metrics that are missing for one reason share a line. */
export function Counters({ job, columns }: { job: Job; columns: Column[] }): JSX.Element {
  const measured = METRICS.filter(([metric]) => columns.some(([, one]) => one?.[metric] != null));
  const missing = new Map<string, string[]>();
  for (const row of METRICS) {
    const reason = job.unavailable[row[0]];
    if (reason && !measured.includes(row))
      missing.set(reason, [...(missing.get(reason) ?? []), row[1]]);
  }
  return (
    <>
      <Table label="Readings" columns={["Per call", ...columns.map(([title]) => `>${title}`)]}>
        {measured.map(([metric, name, format]) => (
          <tr key={metric}>
            <th scope="row">
              {name}
              <small>
                {columns.map(([, one]) => one?.metrics?.[metric]?.source).find(Boolean)}
              </small>
            </th>
            {columns.map(([title, one]) => (
              <td key={title} class="number">
                {one?.[metric] == null ? "–" : format(one[metric])}
              </td>
            ))}
          </tr>
        ))}
      </Table>
      {[...missing].map(([reason, names]) => (
        <p key={reason} class="remark">
          <b>{names.join(", ")}:</b> not measured, since <Prose text={reason} />.
        </p>
      ))}
    </>
  );
}
