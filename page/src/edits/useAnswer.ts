import { effect, untracked, useSignal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";

import { isUnreachable, messageOf } from "../client";
import { connection } from "../state/connection";
import { fileChange } from "../state/workspace";
import { saves } from "./disk";
import { type Texts, unsaved } from "./texts";

/** Neither is set while the first answer is awaited. */
export interface Answer<Value> {
  value?: Value;
  error?: string;
}

/**
 * Asks the daemon, and again whenever a file or an unsaved text changes: one call at a time, skipping to
 * the newest. `subject` names what is asked; the last answer about it stays until the next has come.
 * A question that `reads` only what is saved is not asked again for an edit.
 */
export function useAnswer<Value>(
  subject: string,
  ask: (unsaved: Texts) => Promise<Value>,
  reads: "unsaved" | "saved" = "unsaved",
): Answer<Value> {
  const latest = useSignal<Answer<Value> & { subject?: string }>({});
  const asking = useMemo(() => ({ ask, busy: false, again: false, ended: false }), [subject]);
  asking.ask = ask;

  async function refresh(): Promise<void> {
    asking.again = true;
    if (asking.busy) return;
    asking.busy = true;
    while (asking.again && !asking.ended) {
      asking.again = false;
      const answer = await asking.ask(unsaved.peek()).then(
        (value) => ({ value }),
        // The last answer stays, and the question is asked again when the daemon is back.
        (error: unknown) => (isUnreachable(error) ? undefined : { error: messageOf(error) }),
      );
      if (answer && !asking.ended) latest.value = { ...answer, subject };
    }
    asking.busy = false;
  }

  useEffect(() => {
    const stop = effect(() => {
      void [reads === "unsaved" && unsaved.value, fileChange.value, saves.value];
      if (connection.value === "live") untracked(() => void refresh());
    });
    return () => {
      asking.ended = true;
      stop();
    };
  }, [asking]);

  return latest.value.subject === subject ? latest.value : {};
}
