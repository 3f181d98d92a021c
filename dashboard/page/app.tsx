// The frame of the page, and which view each address shows.

import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { type Address, jobHref, useAddress } from "./address";
import { followJob } from "./data/follow_job";
import { type Report, sourceOf } from "./data/report_source";
import type { Link, Server } from "./data/server";
import type { JobSource } from "./data/source";
import { useAnswer } from "./data/use_answer";
import { Absent, Heading, Pending, Prose } from "./parts/layout";
import { asLastSeen, usePlace } from "./place";
import { JobView } from "./views/job_view";
import { JobsView, KernelsView, WorkersView } from "./views/overview";
import { ProgramView } from "./views/program_view";
import { ProgramsView } from "./views/programs";
import { ComparisonView, TrialView } from "./views/trial_views";

const JOB_PATH = /^\/jobs\/(\d{1,15})(?:\/trials\/(\d{1,9})(?:\/versus\/(\d{1,9}))?)?$/;
const PROGRAM_PATH = /^\/programs\/(\d{1,15})$/;

const LISTS = [
  { path: "/programs", name: "Programs", View: ProgramsView },
  { path: "/jobs", name: "Jobs", View: JobsView },
  { path: "/kernels", name: "Kernels", View: KernelsView },
  { path: "/workers", name: "Workers", View: WorkersView },
];

const TROUBLES: Record<Link, string> = {
  up: "",
  lost: "The connection to the server is lost, so this may be out of date. Trying again…",
  refused: "The server no longer takes this address's token. `tunectl dashboard` gives a new one.",
};

/** The job is followed for as long as any of its views is open. */
function JobPages({ source, address }: { source: JobSource; address: Address }): JSX.Element {
  const answer = useAnswer(useMemo(() => followJob(source), [source]));
  if (!answer.value) return <Pending answer={answer} />;
  const props = { source, snapshot: answer.value, options: address.options };
  const [, , trial, other] = JOB_PATH.exec(address.path) ?? [];
  if (!trial) return <JobView {...props} />;
  if (!other) return <TrialView key={trial} {...props} number={Number(trial)} />;
  return (
    <ComparisonView key={address.path} {...props} left={Number(trial)} right={Number(other)} />
  );
}

interface FrameProps {
  home: string;
  address: Address;
  bar: ComponentChildren;
  trouble?: string;
  children: ComponentChildren;
}

function Frame({ home, address, bar, trouble, children }: FrameProps): JSX.Element {
  const main = useRef<HTMLElement>(null);
  // As after following a link to another page, tabbing starts at the top.
  useLayoutEffect(() => {
    main.current?.focus({ preventScroll: true });
  }, [address.path]);
  usePlace(address);
  return (
    <>
      <header class="bar">
        <div>
          <a class="brand" href={home}>
            tunectl
          </a>
          {bar}
        </div>
      </header>
      <div class="trouble" role="alert">
        {trouble && (
          <p>
            <Prose text={trouble} />
          </p>
        )}
      </div>
      <main ref={main} tabIndex={-1}>
        {children}
      </main>
    </>
  );
}

export function Dashboard({ server }: { server: Server }): JSX.Element {
  const address = useAddress();
  const [link, setLink] = useState<Link>("up");
  useEffect(() => {
    server.onLink = setLink;
  }, [server]);
  const path = address.path === "/" ? "/jobs" : address.path;
  const job = JOB_PATH.exec(path)?.[1];
  const source = useMemo(() => (job ? server.sourceOf(Number(job)) : undefined), [server, job]);
  const program = PROGRAM_PATH.exec(path)?.[1];
  const View = LISTS.find((list) => list.path === path)?.View;
  const tabs = LISTS.map((list) => (
    <a
      key={list.path}
      href={list.path === path ? `#${path}` : asLastSeen(`#${list.path}`)}
      aria-current={path.startsWith(list.path) && "page"}
    >
      {list.name}
    </a>
  ));
  return (
    <Frame
      home="#/jobs"
      address={address}
      bar={<nav aria-label="Lists">{tabs}</nav>}
      trouble={TROUBLES[link]}
    >
      {source ? (
        <JobPages source={source} address={address} />
      ) : program ? (
        <ProgramView server={server} id={Number(program)} />
      ) : View ? (
        <View server={server} options={address.options} />
      ) : (
        <>
          <Heading title="Not found" />
          <Absent reason="The dashboard has no view at this address." />
        </>
      )}
    </Frame>
  );
}

export function ReportPages({ report }: { report: Report }): JSX.Element {
  const address = useAddress();
  const source = useMemo(() => sourceOf(report), [report]);
  return (
    <Frame
      home={jobHref(report.job.job_id)}
      address={address}
      bar={<span class="remark">A saved report</span>}
    >
      <JobPages source={source} address={address} />
    </Frame>
  );
}
