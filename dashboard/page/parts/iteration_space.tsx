import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { adjust, wholeOption } from "../address";
import type { JobSource } from "../data/source";
import type { Loop, Plane, Statement } from "../data/types";
import { useAnswer } from "../data/use_answer";
import { assignments, listed, whole } from "../model/format";
import { firstPoint, formula, tileExtents } from "../model/space";
import { Chart } from "../plots/chart";
import { seriesColour } from "../plots/marks";
import { closeUpPlot, closeUpRanges, type Corner, overviewPlot } from "../plots/space_plots";
import { Absent, Choice, Pending } from "./layout";

function describeLoop({ name, kind, count, parallel }: Loop): string {
  const note = {
    tiles: " (tiles)",
    loop: "",
    copies: ` (${count} copies)`,
    lanes: ` (${count} lanes)`,
  };
  return `${name}${note[kind]}${parallel ? " in parallel" : ""}`;
}

function Placement({ statement, at }: { statement: Statement; at: number }): JSX.Element {
  const { name, line, iterators, place, loops } = statement;
  return (
    <li>
      <span class="key dot" style={{ color: seriesColour(at) }} />
      <span>
        <code>{`${name}(${iterators.join(", ")})`}</code>, from line {line}, runs at{" "}
        <code>({place.map((form) => formula(form, iterators)).join(", ")})</code>
        <small>{loops.map(describeLoop).join(" › ")}</small>
      </span>
    </li>
  );
}

function describePlane({ axes, held, statements }: Plane): string {
  const extents = statements[0] ? tileExtents(statements[0]) : [];
  const reaches = axes.flatMap(({ loop }, at) =>
    extents[at] ? `${whole(extents[at])} along ${loop}` : [],
  );
  const slice = assignments(Object.fromEntries(held.map(({ loop, value }) => [loop, value])));
  return [
    slice && `The slice at ${slice}.`,
    reaches.length > 0 ? `A tile spans ${listed(reaches)}.` : "Neither loop is tiled.",
  ]
    .join(" ")
    .trim();
}

interface Props {
  source: JobSource;
  trial: number;
  options: URLSearchParams;
  /** Starts the names of its options in the address, so that a view can hold two. */
  prefix?: string;
}

export function IterationSpace({ source, trial, options, prefix = "" }: Props): JSX.Element {
  const answer = useAnswer(useMemo(() => ({ ask: () => source.space(trial) }), [source, trial]));
  const planes = answer.value?.planes ?? [];
  const [nest, row, column] = ["nest", "row", "column"].map((name) =>
    wholeOption(options, prefix + name),
  );
  const plane = planes[nest ?? 0] ?? planes[0];
  const drawn = useMemo(() => {
    if (!plane) return undefined;
    const first = firstPoint(plane);
    const corner: Corner = [row ?? first[0], column ?? first[1]];
    const moveTo = ([y, x]: Corner) => adjust({ [`${prefix}row`]: y, [`${prefix}column`]: x });
    return {
      ranges: closeUpRanges(plane, corner),
      words: describePlane(plane),
      plots: [overviewPlot(plane, corner, moveTo), closeUpPlot(plane, corner)],
    };
  }, [plane, row, column, prefix]);
  if (!answer.value) return <Pending answer={answer} />;
  if (!plane || !drawn) return <Absent reason="No statement has two loops around it." />;

  return (
    <div class="space">
      <div class="controls">
        {planes.length > 1 && (
          <Choice
            label="Nest"
            value={String(planes.indexOf(plane))}
            choices={planes.map(({ statements }, at) => [
              String(at),
              statements.map(({ name }) => name).join(", "),
            ])}
            onChange={(value) =>
              adjust({ [`${prefix}nest`]: value, [`${prefix}row`]: "", [`${prefix}column`]: "" })
            }
          />
        )}
        {plane.axes.map(({ loop, first, last }, at) => (
          <label key={at}>
            <span>
              {at ? "and" : "Close-up from"} {loop} =
            </span>
            <input
              type="number"
              min={first}
              max={last}
              value={drawn.ranges[at]?.first}
              onChange={(event) =>
                adjust({ [prefix + (at ? "column" : "row")]: event.currentTarget.value })
              }
            />
          </label>
        ))}
      </div>
      <div class="pair">
        {drawn.plots.map((drawing, at) => (
          <Chart key={at} drawing={drawing} />
        ))}
      </div>
      <ul class="placements">
        {plane.statements.map((statement, at) => (
          <Placement key={statement.name} statement={statement} at={at} />
        ))}
      </ul>
      <p class="remark">{drawn.words}</p>
    </div>
  );
}
