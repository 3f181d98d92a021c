import { useEffect, useState } from "preact/hooks";

import { Interruption } from "./source";

const RETRY_MS = 1000;
const RETRY_AFTER_ERROR_MS = 3000;

/** Neither is set while the first call is under way. */
export interface Answer<Value> {
  value?: Value;
  error?: string;
}

export interface Question<Value> {
  /** It is given its last answer. */
  ask: (last?: Value) => Promise<Value>;
  /** How long until it is asked again. By default, it never is. */
  repeatMs?: (value: Value) => number | undefined;
}

/**
 * Asks afresh whenever `question` is another object. An interruption keeps the last answer. An error
 * takes its place, until a question that repeats is answered again.
 */
export function useAnswer<Value>(question: Question<Value>): Answer<Value> {
  const [state, setState] = useState<Answer<Value> & { question?: Question<Value> }>({});
  useEffect(() => {
    let isWanted = true;
    let timer: number | undefined;
    const ask = async (last?: Value): Promise<void> => {
      let value = last;
      let pause: number | undefined;
      try {
        value = await question.ask(last);
        if (isWanted && value !== last) setState({ question, value });
        pause = question.repeatMs?.(value);
      } catch (error) {
        if (error instanceof Interruption) {
          pause = RETRY_MS;
        } else {
          if (isWanted) setState({ question, error: (error as Error).message });
          value = undefined;
          pause = question.repeatMs && RETRY_AFTER_ERROR_MS;
        }
      }
      if (isWanted && pause !== undefined) timer = setTimeout(() => void ask(value), pause);
    };
    void ask();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [question]);
  return state.question === question ? state : {};
}
