// Undo and redo, as the texts before and after each step.
import { batch, signal } from "@preact/signals";

import { putTexts, type Texts, without } from "./texts";

export interface Step {
  label: string;
  before: Texts;
  after: Texts;
  /** Steps in a row that share this are parts of one drag, and are undone as one. */
  gesture?: object;
}

const MOST_STEPS = 200;

export const done = signal<readonly Step[]>([]);
export const undone = signal<readonly Step[]>([]);

export function take(step: Step): void {
  const steps = [...done.peek()];
  const earlier = step.gesture && steps.at(-1)?.gesture === step.gesture ? steps.pop() : undefined;
  const before = { ...step.before, ...earlier?.before };
  const after = { ...earlier?.after, ...step.after };
  if (Object.keys(after).some((path) => after[path] !== before[path])) steps.push({ ...step, before, after });
  batch(() => {
    putTexts(step.after);
    done.value = steps.slice(-MOST_STEPS);
    undone.value = [];
  });
}

/** Moves the latest step to the other list. */
export function travel(way: "back" | "forward"): void {
  const [from, to] = way === "back" ? [done, undone] : [undone, done];
  const step = from.peek().at(-1);
  if (step === undefined) return;
  batch(() => {
    putTexts(way === "back" ? step.before : step.after);
    from.value = from.peek().slice(0, -1);
    to.value = [...to.peek(), step];
  });
}

/** Takes one document out of every step, since its old texts would undo what someone else wrote. */
export function forget(path: string): void {
  for (const steps of [done, undone]) {
    steps.value = steps
      .peek()
      .map((step) => ({ ...step, before: without(step.before, path), after: without(step.after, path) }))
      .filter((step) => Object.keys(step.after).length > 0);
  }
}
