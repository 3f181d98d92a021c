// Where the reader was in each view, for when they come back to it.

import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

import type { Address } from "./address";

/** How long a view may take to load and still be scrolled. */
const PATIENCE_MS = 10_000;
const GESTURES = ["wheel", "keydown", "pointerdown"];

const scrolls = new Map<string, number>();
const lastHrefs = new Map<string, string>();

/** With the options, such as a table's page, that the view had when it was last open. */
export function asLastSeen(href: string): string {
  return lastHrefs.get(href) ?? href;
}

/** A view grows as its data come and its plots are drawn. Returns what stops this. */
function scrollOnceGrown(top: number): () => void {
  const deadline = performance.now() + PATIENCE_MS;
  let [frame, lastHeight] = [0, 0];
  const stop = () => {
    cancelAnimationFrame(frame);
    for (const gesture of GESTURES) removeEventListener(gesture, stop);
  };
  const step = () => {
    scrollTo(0, top);
    const height = document.documentElement.scrollHeight;
    const hasSettled = Math.abs(scrollY - top) < 1 && height === lastHeight;
    lastHeight = height;
    if (hasSettled || performance.now() > deadline) stop();
    else frame = requestAnimationFrame(step);
  };
  for (const gesture of GESTURES) addEventListener(gesture, stop);
  frame = requestAnimationFrame(step);
  return stop;
}

/** A view opens at its top, unless it is reached by going back, or up from one within it. */
export function usePlace(address: Address): void {
  const { path } = address;
  const lastPath = useRef(path);
  useEffect(() => {
    history.scrollRestoration = "manual"; // The browser would try before the view has its data.
    const note = () => scrolls.set(location.hash, scrollY);
    addEventListener("scroll", note);
    return () => removeEventListener("scroll", note);
  }, []);
  useLayoutEffect(() => {
    const isReturn = history.state === "seen" || lastPath.current.startsWith(`${path}/`);
    const top = isReturn ? scrolls.get(location.hash) : 0;
    lastPath.current = path;
    scrollTo(0, 0);
    return top ? scrollOnceGrown(top) : undefined;
  }, [path]);
  useLayoutEffect(() => {
    history.replaceState("seen", "");
    scrolls.set(location.hash, scrollY);
    lastHrefs.set(`#${address.path}`, location.hash);
  }, [address]);
}
