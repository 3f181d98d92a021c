// Every view has its address in the URL's fragment: `#/jobs/3/trials/7?nest=1`.

import { useEffect, useState } from "preact/hooks";

export interface Address {
  path: string;
  options: URLSearchParams;
}

/** An empty value drops its option. */
type Changes = Record<string, string | number>;

function currentAddress(): Address {
  const [path = "", ...query] = location.hash.slice(1).split("?");
  return { path: path || "/", options: new URLSearchParams(query.join("?")) };
}

export function useAddress(): Address {
  const [address, setAddress] = useState(currentAddress);
  useEffect(() => {
    const update = () => setAddress(currentAddress());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return address;
}

export function hrefWith(changes: Changes): string {
  const { path, options } = currentAddress();
  for (const [name, value] of Object.entries(changes)) {
    if (value === "") options.delete(name);
    else options.set(name, String(value));
  }
  const query = options.toString();
  return query ? `#${path}?${query}` : `#${path}`;
}

/** Changes options of this view, and adds nothing to the browser's history. */
export function adjust(changes: Changes): void {
  location.replace(hrefWith(changes));
}

export function wholeOption(options: URLSearchParams, name: string): number | undefined {
  const text = options.get(name) ?? "";
  return /^-?\d{1,15}$/.test(text) ? Number(text) : undefined;
}

export function jobHref(job: number): string {
  return `#/jobs/${job}`;
}

export function programHref(program: number): string {
  return `#/programs/${program}`;
}

export function trialHref(job: number, trial: number, other?: number): string {
  return `${jobHref(job)}/trials/${trial}${other === undefined ? "" : `/versus/${other}`}`;
}
