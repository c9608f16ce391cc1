import { computed, signal } from "@preact/signals";

import { useRigs } from "../forms/documents";
import { Select } from "../forms/Select";
import { scene, targetRig } from "../state/scene";
import { pickedJoints, selectedJob, side, subject } from "../state/selection";
import { jobs } from "../state/workspace";

/** A clip that cannot be solved does not say which rig it took, so the user does. */
const namedSource = signal("");

export const sourceRig = computed(() =>
  subject.value?.kind === "builtIn" ? "" : (scene.value?.source?.rig ?? namedSource.value),
);

/** Shows another target: with the same clip if it has that, or else with any. */
function showTarget(rig: string): void {
  const now = subject.value;
  const clip = (now?.kind === "job" && now.clip) || selectedJob.value?.clips[0]?.name;
  const own = [...jobs.value.values()].filter(({ target, clips }) => target === rig && clips.length > 0);
  const same = own.find(({ clips }) => clips.some(({ name }) => name === clip));
  const job = now?.kind === "builtIn" ? undefined : (same ?? own[0]);
  pickedJoints.value = [];
  subject.value = job
    ? { kind: "job", output: job.output, clip: same ? (clip ?? "") : "" }
    : { kind: "builtIn", motion: now?.kind === "builtIn" ? now.motion : "idle", rig };
}

export function SourceChooser() {
  const options = useRigs().map(({ name }) => name);
  return (
    <Select
      label="Source rig"
      none="Choose a rig"
      value={namedSource.value}
      options={options}
      onChange={(name) => (namedSource.value = name)}
    />
  );
}

function TargetChooser() {
  const options = useRigs()
    .filter(({ asset }) => asset !== "")
    .map(({ name }) => name);
  return <Select label="Target rig" value={targetRig.value} options={options} onChange={showTarget} />;
}

export function RigChooser() {
  if (side.value === "target") return <TargetChooser />;
  const isKnown = scene.value !== undefined || subject.value?.kind === "builtIn";
  return isKnown ? <span class="grow ellipsis">{sourceRig.value}</span> : <SourceChooser />;
}
