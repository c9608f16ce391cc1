// Changes to the clip on show, and its frames as its source counts them.
import type { MessageInitShape } from "@bufbuild/protobuf";
import { computed, effect, signal } from "@preact/signals";

import type { Action } from "../edits/actions";
import type { DirectSchema } from "../gen/rigcast/v1/edit_pb";
import { scene } from "../state/scene";
import { subject } from "../state/selection";
import type { Frames } from "../timeline/review";

export type Change = MessageInitShape<typeof DirectSchema>["change"];

/** Unset for a built-in motion. */
export const directing = computed(() => scene.value?.directing);

const chosenIndex = signal<number | undefined>(undefined);
effect(() => {
  void subject.value;
  chosenIndex.value = undefined;
});

/** The adjustment whose settings are on show: the chosen one, or else the newest. */
export const chosenAdjustment = computed(() => {
  const all = directing.value?.adjustments ?? [];
  return all.find(({ index }) => index === chosenIndex.value) ?? all.at(-1);
});

export function chooseAdjustment(index: number | undefined): void {
  chosenIndex.value = index;
}

export function direct(change: Change): Action {
  const shown = subject.peek();
  const { output = "", clip = "" } = shown?.kind === "job" ? shown : {};
  return { action: { case: "direct", value: { output, clip, change } } };
}

export function toSource(frame: number): number {
  const { firstFrame = 0, frameStep = 1, lastFrame = 0 } = directing.value ?? {};
  return Math.min(Math.max(Math.round(firstFrame + frame * frameStep), 0), lastFrame);
}

export function fromSource(frame: number): number {
  const { firstFrame = 0, frameStep = 1 } = directing.value ?? {};
  return Math.round((frame - firstFrame) / frameStep);
}

export function mapFrames({ first, last }: Frames, map: (frame: number) => number): Frames {
  return { first: map(first), last: map(last) };
}
