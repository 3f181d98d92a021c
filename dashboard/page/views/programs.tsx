// The list of programs that `tunectl optimize` has worked on.

import type { JSX } from "preact";
import { useCallback } from "preact/hooks";

import { programHref } from "../address";
import type { Listing as Query } from "../data/server";
import type { ListedProgram } from "../data/types";
import { duration, moment, times } from "../model/format";
import { nameOf, secondsLeft } from "../model/program";
import { ProgramState, Table } from "../parts/layout";
import { Listing, type ListProps, Welcome } from "./listing";

function ProgramRow({ program }: { program: ListedProgram }): JSX.Element {
  const isRunning = program.state === "running";
  return (
    <tr>
      <td class="number">{program.program_id}</td>
      <td class="names">
        <a href={programHref(program.program_id)}>{nameOf(program)}</a>
        <small>{program.folder}</small>
        <small>{program.run}</small>
      </td>
      <td>
        <ProgramState program={program} />
        <small>{isRunning && `at most ${duration(secondsLeft(program))} left`}</small>
      </td>
      <td class="number">
        {program.speedup === null ? (
          "–"
        ) : (
          <b class={program.tuned ? "gain" : undefined}>{times(program.speedup)}</b>
        )}
        <small>{program.tuned === false && "the original"}</small>
        <small>{program.flag_gains_as_much && "a flag gains as much"}</small>
      </td>
      <td class="optional">
        {moment(program.started_unix_seconds)}
        <small>{program.submitter}</small>
      </td>
    </tr>
  );
}

export function ProgramsView({ server, options }: ListProps): JSX.Element {
  const load = useCallback((query: Query) => server.programs(query), [server]);
  const welcome = (
    <Welcome
      lack="No programs yet"
      command="tunectl optimize --build 'make -B' --run './solver input.txt'"
    >
      Give a program's own build and run, and it appears here as it is made faster.
    </Welcome>
  );
  return (
    <Listing
      title="Programs"
      searchesBy="folder, command, user"
      welcome={welcome}
      options={options}
      load={load}
    >
      {(programs) => (
        <div class="card">
          <Table label="Programs" columns={[">No.", "Program", "State", ">Speed-up", "?Started"]}>
            {programs.map((program) => (
              <ProgramRow key={program.program_id} program={program} />
            ))}
          </Table>
        </div>
      )}
    </Listing>
  );
}
