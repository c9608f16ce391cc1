// Edits of an adjustment's times, as actions. Frames are the source's.
import { type Action, set } from "../edits/actions";
import { apply } from "../edits/store";
import type { Adjustment } from "../gen/rigcast/v1/scene_pb";
import type { Frames } from "../timeline/review";
import { direct } from "./clip";

/** A time that was written in seconds becomes a frame. */
function retimed(
  { file, keys }: Adjustment,
  below: (string | number)[],
  key: string,
  value: number | number[],
): Action[] {
  return [set(file, [...keys, ...below, key], value), set(file, [...keys, ...below, "seconds"], undefined)];
}

export function moveKey(adjustment: Adjustment, key: number, frame: number): void {
  if (!adjustment.keyFrames.includes(frame))
    void apply(retimed(adjustment, ["keys", key], "frame", frame), "Move a key");
}

/** One that has keys keeps its length. */
export function moveAdjustment(adjustment: Adjustment, { first, last }: Frames): void {
  const by = first - (adjustment.frames?.first ?? 0);
  const ofKeys = adjustment.keyFrames.flatMap((frame, key) =>
    retimed(adjustment, ["keys", key], "frame", frame + by),
  );
  void apply(
    ofKeys.length > 0 ? ofKeys : retimed(adjustment, [], "frames", [first, last]),
    `Move the adjustment of ${adjustment.subject}`,
  );
}

export function addKey({ index }: Adjustment, frame: number): void {
  void apply([direct({ case: "addKey", value: { adjustment: index, frame } })], "Add a key");
}

export function removeAdjustment({ file, keys, subject }: Adjustment): void {
  void apply([set(file, keys, undefined)], `Remove the adjustment of ${subject}`);
}

export function removeKey(adjustment: Adjustment, key: number): void {
  if (adjustment.keyFrames.length === 1) removeAdjustment(adjustment);
  else void apply([set(adjustment.file, [...adjustment.keys, "keys", key], undefined)], "Remove a key");
}
