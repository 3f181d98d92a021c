import * as Plot from "@observablehq/plot";

import { trialHref } from "../address";
import type { Job, Trial } from "../data/types";
import { counted, plain, times } from "../model/format";
import { binsOf } from "../model/knobs";
import { gainName } from "../model/scores";
import type { Drawing } from "./chart";
import { COLOURS, extentOf } from "./marks";

const MOST_ROWS = 12;
const CELL_WIDTH = 46;

export interface Sample {
  trial: Trial;
  gain: number;
}

interface Cell extends Sample {
  x: string;
  y: string;
  count: number;
}

/** Other choices vary too, so a cell shows the best trial that had its two values. */
export function heatMap(job: Job, samples: Sample[], across: string, up: string): Drawing {
  const valuesOf = (knob: string) => samples.map(({ trial }) => trial.knobs[knob]);
  const unitOf = (knob: string) =>
    `${knob}${knob.startsWith("lanes") || knob.startsWith("copies") ? "" : ", in iterations"}`;
  return {
    summary: `${gainName(job)} by ${across} and ${up}`,
    keys: [],
    options: (width) => {
      const columns = binsOf(valuesOf(across), Math.floor((width - 80) / CELL_WIDTH));
      const rows = binsOf(valuesOf(up), MOST_ROWS);
      const byPlace = new Map<string, Cell>();
      for (const sample of samples) {
        const [x, y] = [
          columns.labelOf(sample.trial.knobs[across]),
          rows.labelOf(sample.trial.knobs[up]),
        ];
        const known = byPlace.get(`${x} ${y}`);
        if (known && known.gain >= sample.gain) known.count++;
        else byPlace.set(`${x} ${y}`, { ...sample, x, y, count: (known?.count ?? 0) + 1 });
      }
      const cells = [...byPlace.values()];
      const [least, most] = extentOf(cells.map(({ gain }) => gain));
      // From above zero, so that the slowest cell still stands out from an empty one.
      const shade = ({ gain }: Cell) =>
        gain < 1 ? 0.3 : most > least ? 0.12 + (0.88 * (gain - least)) / (most - least) : 1;
      const isCramped = columns.labels.some(({ length }) => length > 6);
      return {
        height: 282,
        marginLeft: 64,
        marginBottom: isCramped ? 58 : 42,
        padding: 0.04,
        x: {
          type: "band",
          domain: columns.labels,
          label: `${unitOf(across)} →`,
          labelAnchor: "right",
          tickSize: 0,
          tickRotate: isCramped ? -30 : 0,
        },
        y: {
          type: "band",
          domain: rows.labels,
          reverse: true,
          label: `↑ ${unitOf(up)}`,
          labelAnchor: "top",
          tickSize: 0,
        },
        color: { type: "identity" },
        marks: [
          Plot.frame({ fill: "var(--sunken)" }),
          // Links, since the nearest point would be found only close to a cell's middle.
          Plot.cell(cells, {
            x: "x",
            y: "y",
            fill: ({ gain }: Cell) => (gain < 1 ? COLOURS.original : COLOURS.best),
            fillOpacity: shade,
            rx: 2,
            href: ({ trial }: Cell) => trialHref(job.job_id, trial.number),
            title: ({ trial, gain, count }: Cell) =>
              `Trial ${trial.number}: ${times(gain)}\nThe best of ${counted(count, "trial")} here`,
          }),
          Plot.text(cells, {
            x: "x",
            y: "y",
            text: ({ gain }: Cell) => plain(gain),
            fill: (cell: Cell) => (shade(cell) > 0.65 ? "var(--card)" : COLOURS.text),
            pointerEvents: "none",
          }),
        ],
      };
    },
  };
}
