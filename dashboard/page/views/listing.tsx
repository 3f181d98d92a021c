import type { ComponentChildren, JSX } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";

import { adjust, hrefWith } from "../address";
import type { Listing as Query } from "../data/server";
import type { Page } from "../data/types";
import { useAnswer } from "../data/use_answer";
import { Absent, Heading, Pending } from "../parts/layout";

const REFRESH_MS = 2000;
const TYPING_MS = 150;

function SearchBox({ search }: { search: string }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number | undefined>(undefined);
  useEffect(() => {
    // While someone types, the box is ahead of the address.
    if (input.current && timer.current === undefined) input.current.value = search;
  }, [search]);
  useEffect(() => {
    const focus = (event: KeyboardEvent) => {
      if (event.key !== "/" || event.target === input.current) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", focus);
    return () => {
      removeEventListener("keydown", focus);
      clearTimeout(timer.current);
    };
  }, []);
  const searchSoon = () => {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = undefined;
      adjust({ search: input.current?.value ?? "", before: "" });
    }, TYPING_MS);
  };
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search"
      aria-keyshortcuts="/"
      placeholder="Search by file, function, machine, state…"
      onInput={searchSoon}
    />
  );
}

function HowToSubmit({ lack }: { lack: string }): JSX.Element {
  return (
    <div class="card welcome">
      <h2>{lack}</h2>
      <p>Submit a C file with a slow loop nest, and it appears here as it is tuned.</p>
      <pre>tunectl submit solver.c --function step --size n=2000</pre>
    </div>
  );
}

interface Props<Item> {
  title: string;
  /** What to say where there is nothing at all. */
  lack: string;
  options: URLSearchParams;
  load: (query: Query) => Promise<Page<Item>>;
  children: (items: Item[]) => ComponentChildren;
}

/** A list of jobs that can be searched and paged, and that keeps itself up to date. */
export function Listing<Item>({ title, lack, options, load, children }: Props<Item>): JSX.Element {
  const [search, before] = [options.get("search") ?? "", options.get("before") ?? ""];
  const answer = useAnswer(
    useMemo(
      () => ({ ask: () => load({ search, before }), repeatMs: () => REFRESH_MS }),
      [load, search, before],
    ),
  );
  const page = answer.value;
  const nothing =
    search || before ? <Absent reason="Nothing matches." /> : <HowToSubmit lack={lack} />;
  return (
    <>
      <Heading title={title}>
        <SearchBox search={search} />
      </Heading>
      {!page ? <Pending answer={answer} /> : page.jobs.length === 0 ? nothing : children(page.jobs)}
      <nav class="pager" aria-label="Pages">
        {before && <a href={hrefWith({ before: "" })}>← Newest</a>}
        {page?.next_before != null && <a href={hrefWith({ before: page.next_before })}>Older →</a>}
      </nav>
    </>
  );
}
