// The rig being edited, and what is done to it from more than one view.
import type { Action } from "../edits/actions";
import { apply } from "../edits/store";
import type { Slot } from "../forms/slot";
import type { DescribeRigResponse } from "../gen/rigcast/v1/describe_pb";
import { notify } from "../state/notices";

export interface OpenRig {
  name: string;
  /** The file that it is shown on; empty for its own asset. */
  asset: string;
  described: DescribeRigResponse;
  /** Its document. */
  root: Slot;
}

const MOST_LINES = 6;

/** For actions in which the daemon decides something: says what it did, or that there was nothing to do. */
export async function applyAndTell(action: Action["action"], label: string, nothing: string): Promise<void> {
  const reply = await apply([{ action }], label);
  if (reply === undefined) return;
  const lines = [...reply.summary, ...reply.diagnostics.map(({ message }) => message)];
  const more = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more`] : [];
  notify(
    reply.drafts.length === 0 && reply.diagnostics.length === 0
      ? nothing
      : [...lines.slice(0, MOST_LINES), ...more].join("\n") || label,
  );
}

export function fix({ name: rig, asset }: OpenRig): void {
  void applyAndTell({ case: "fixRig", value: { rig, asset } }, `Fix ${rig}`, "Nothing to fix.");
}

export function jointNames({ described }: OpenRig): string[] {
  return described.joints.map(({ name }) => name);
}

/** Tells the sides apart by colour, as rigging tools do. */
export function toneOf(chain: string): string {
  return /^left/i.test(chain) ? "side-left" : /^right/i.test(chain) ? "side-right" : "side-middle";
}
