// The rig being edited, and what is done to it from more than one view.
import { applyAndTell } from "../edits/tell";
import type { Slot } from "../forms/slot";
import type { DescribeRigResponse } from "../gen/rigcast/v1/describe_pb";

export interface OpenRig {
  name: string;
  /** The file that it is shown on; empty for its own asset. */
  asset: string;
  described: DescribeRigResponse;
  /** Its document. */
  root: Slot;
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
