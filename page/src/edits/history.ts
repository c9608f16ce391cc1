// Undo and redo, as the texts before and after each step.
import { batch, signal } from "@preact/signals";

import { putTexts, type Texts } from "./texts";

export interface Step {
  label: string;
  before: Texts;
  after: Texts;
  /** Steps in a row that share this are parts of one drag, and are undone as one. */
  gesture?: object;
  /** It was saved as it was made, and so is its undoing, as for a verdict. */
  isImmediate?: boolean;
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

export type Way = "back" | "forward";

/** The step that would be undone or redone, with the texts that it starts from and those that it leads to. */
export function nextStep(way: Way): { step: Step; from: Texts; to: Texts } | undefined {
  const step = (way === "back" ? done : undone).peek().at(-1);
  if (step === undefined) return undefined;
  return way === "back"
    ? { step, from: step.after, to: step.before }
    : { step, from: step.before, to: step.after };
}

/** Moves that step to the other list, and makes these the current texts. */
export function travel(way: Way, texts: Texts): void {
  const [from, to] = way === "back" ? [done, undone] : [undone, done];
  batch(() => {
    putTexts(texts);
    to.value = [...to.peek(), ...from.peek().slice(-1)];
    from.value = from.peek().slice(0, -1);
  });
}
