// The viewport's keyboard shortcuts.
import { type Signal, signal } from "@preact/signals";

import { addShortcuts } from "../shell/shortcuts";
import { pickedJoints, side } from "../state/selection";
import type { Director } from "./director";
import { changeLook, following, ghostShown, looks, overlaid, shownKinds, toggled } from "./settings";

/** Unset where there is no WebGL. */
export const director = signal<Director | undefined>(undefined);

export const flip = (setting: Signal<boolean>) => () => (setting.value = !setting.value);
const flipLook = (part: "mesh" | "skeleton") => () =>
  changeLook(side.value, { [part]: !looks.value[side.value][part] });
const nudge = (round: number, up: number, zoom?: number) => () =>
  director.value?.orbit.nudge(round, up, zoom);

addShortcuts("View", [
  { keys: "F", does: "Focus on the picked joints, or all", run: () => director.value?.focus() },
  { keys: "C", does: "Camera follows", run: flip(following) },
  { keys: "O", does: "Overlay the characters", run: flip(overlaid) },
  { keys: "G", does: "Ghost of the last result", run: flip(ghostShown) },
  { keys: "M", does: "Mesh", run: flipLook("mesh") },
  { keys: "B", does: "Skeleton", run: flipLook("skeleton") },
  { keys: "T", does: "Foot trails", run: () => (shownKinds.value = toggled(shownKinds.value, "trail")) },
  { keys: "Escape", does: "Pick nothing", run: () => (pickedJoints.value = []) },
]);

addShortcuts("Camera", [
  { keys: "A", does: "Orbit left", run: nudge(-15, 0) },
  { keys: "D", does: "Orbit right", run: nudge(15, 0) },
  { keys: "W", does: "Orbit up", run: nudge(0, 10) },
  { keys: "S", does: "Orbit down", run: nudge(0, -10) },
  { keys: "=", does: "Zoom in", run: nudge(0, 0, 0.8) },
  { keys: "-", does: "Zoom out", run: nudge(0, 0, 1.25) },
]);
