// The outputs that are ticked for export.
import { computed, signal } from "@preact/signals";

import { jobs } from "../state/workspace";
import type { Row } from "./rows";

const everTicked = signal<ReadonlySet<string>>(new Set());

/** Less those that no job makes any more. */
export const ticked = computed(
  () => new Set([...everTicked.value].filter((output) => jobs.value.has(output))),
);

export function tick(rows: readonly Row[], on: boolean): void {
  const outputs = new Set(everTicked.peek());
  for (const { output } of rows) {
    if (on) outputs.add(output);
    else outputs.delete(output);
  }
  everTicked.value = outputs;
}
