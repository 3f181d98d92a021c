import type { ComponentChildren, JSX } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";

import { adjust, hrefWith } from "../address";
import type { Listing as Query, Server } from "../data/server";
import type { Page } from "../data/types";
import { useAnswer } from "../data/use_answer";
import { Absent, Heading, Pending } from "../parts/layout";

const REFRESH_MS = 2000;
const TYPING_MS = 150;

export interface ListProps {
  server: Server;
  options: URLSearchParams;
}

function SearchBox({ search, by }: { search: string; by: string }): JSX.Element {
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
      placeholder={`Search by ${by}…`}
      onInput={searchSoon}
    />
  );
}

interface WelcomeProps {
  lack: string;
  command: string;
  children: ComponentChildren;
}

/** Stands for an empty list, and says how to fill it. */
export function Welcome({ lack, command, children }: WelcomeProps): JSX.Element {
  return (
    <div class="card welcome">
      <h2>{lack}</h2>
      <p>{children}</p>
      <pre>{command}</pre>
    </div>
  );
}

interface Props<Item> {
  title: string;
  searchesBy: string;
  /** What to show where there is nothing at all. */
  welcome: JSX.Element;
  options: URLSearchParams;
  load: (query: Query) => Promise<Page<Item>>;
  children: (items: Item[]) => ComponentChildren;
}

/** A list that can be searched and paged, and that keeps itself up to date. */
export function Listing<Item>({
  title,
  searchesBy,
  welcome,
  options,
  load,
  children,
}: Props<Item>): JSX.Element {
  const [search, before] = [options.get("search") ?? "", options.get("before") ?? ""];
  const answer = useAnswer(
    useMemo(
      () => ({ ask: () => load({ search, before }), repeatMs: () => REFRESH_MS }),
      [load, search, before],
    ),
  );
  const page = answer.value;
  const nothing = search || before ? <Absent reason="Nothing matches." /> : welcome;
  return (
    <>
      <Heading title={title}>
        <SearchBox search={search} by={searchesBy} />
      </Heading>
      {!page ? (
        <Pending answer={answer} />
      ) : page.items.length === 0 ? (
        nothing
      ) : (
        children(page.items)
      )}
      <nav class="pager" aria-label="Pages">
        {before && <a href={hrefWith({ before: "" })}>← Newest</a>}
        {page?.next_before != null && <a href={hrefWith({ before: page.next_before })}>Older →</a>}
      </nav>
    </>
  );
}
