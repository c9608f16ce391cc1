import { useSignal } from "@preact/signals";

import { useRigs } from "../forms/documents";
import { Select } from "../forms/Select";
import { stance } from "../state/playback";
import { targetRig } from "../state/scene";
import { subject } from "../state/selection";
import { Button } from "../widgets/Button";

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
        <span class="muted">Built-in motion on</span>
        <Select label="Rig to try" eager value={rig} options={rigs} onChange={choose} />
      </div>
      <div class="row spread" role="group" aria-label="Built-in motions">
        {MOTIONS.map(([motion, caption]) => (
          <Button key={motion} pressed={motion === now?.motion} onClick={() => play(motion, rig)}>
            {caption}
          </Button>
        ))}
      </div>
    </div>
  );
}
