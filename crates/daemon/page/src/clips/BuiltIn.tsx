import { useSignal } from "@preact/signals";

import { useRigs } from "../forms/documents";
import { Select } from "../forms/Select";
import { stance } from "../state/playback";
import { targetRig } from "../state/scene";
import { subject } from "../state/selection";
import { Segmented } from "../widgets/Segmented";

const MOTIONS = [
  ["idle", "Idle"],
  ["wave", "Wave"],
  ["walk", "Walk"],
] as const;

/** Plays a motion that needs no file on any rig that has a character. */
export function BuiltIn() {
  const rigs = useRigs().flatMap(({ name, asset }) => (asset === "" ? [] : [name]));
  const chosen = useSignal("");
  const now = subject.value?.kind === "builtIn" ? subject.value : undefined;
  const rig = [now?.rig, chosen.value, targetRig.value, rigs[0]].find((name) => name && rigs.includes(name));
  if (rig === undefined) return null;
  function choose(rig: string): void {
    if (now) subject.value = { ...now, rig };
    else chosen.value = rig;
  }
  function play(motion: string, rig: string): void {
    subject.value = { kind: "builtIn", motion, rig };
    chosen.value = "";
    stance.value = "motion";
  }
  return (
    <div class="bar ruled">
      <div class="row">
        <span class="muted">Try on</span>
        <Select label="Rig to try" value={rig} options={rigs} onChange={choose} />
      </div>
      <Segmented<string>
        label="Built-in motion"
        choices={MOTIONS}
        value={now?.motion ?? ""}
        onChange={(motion) => play(motion, rig)}
      />
    </div>
  );
}
