import { plot, type PlotOptions } from "@observablehq/plot";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

export interface Key {
  label: string;
  colour: string;
  shape?: "dot" | "ring" | "cross" | "square" | "line" | "dashes";
}

export interface Drawing {
  /** What it shows, for a reader who cannot see it. */
  summary: string;
  keys: Key[];
  options: (width: number) => PlotOptions;
  /** Is given the datum under the pointer, if any. */
  onPick?: (datum: unknown) => void;
}

function Legend({ keys }: { keys: Key[] }): JSX.Element {
  return (
    <ul class="legend">
      {keys.map(({ label, colour, shape = "dot" }) => (
        <li key={label}>
          <span class={`key ${shape}`} style={{ color: colour }} />
          {label}
        </li>
      ))}
    </ul>
  );
}

/** As wide as its place. It is drawn again whenever `drawing` is another object. */
export function Chart({ drawing }: { drawing: Drawing }): JSX.Element {
  const place = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = place.current;
    if (!element) return;
    let drawnWidth = 0;
    let isShown = true;
    // The observer is first called once the page is laid out, and before it is painted.
    const observer = new ResizeObserver(() => {
      const width = element.clientWidth;
      if (width === drawnWidth || width === 0) return;
      drawnWidth = width;
      const figure = plot({
        width,
        height: 290,
        marginTop: 28,
        marginRight: 24,
        marginBottom: 42,
        marginLeft: 60,
        className: "plot",
        ariaLabel: drawing.summary,
        ...drawing.options(width),
      });
      // The policy allows no style but the page's own, which has these rules.
      for (const style of figure.querySelectorAll("style")) style.remove();
      figure.addEventListener("click", () => {
        if (figure.value) drawing.onPick?.(figure.value);
      });
      // Resizing what is observed would be reported as a loop.
      observer.unobserve(element);
      element.replaceChildren(figure);
      requestAnimationFrame(() => isShown && observer.observe(element));
    });
    observer.observe(element);
    return () => {
      isShown = false;
      observer.disconnect();
    };
  }, [drawing]);
  return (
    <div class="chart">
      <div ref={place} class={drawing.onPick ? "pickable" : undefined} />
      {drawing.keys.length > 0 && <Legend keys={drawing.keys} />}
    </div>
  );
}
