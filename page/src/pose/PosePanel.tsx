import "./pose.css";

import { useSignalEffect } from "@preact/signals";
import { useEffect } from "preact/hooks";

import { busy } from "../edits/store";
import { useAnswer } from "../edits/useAnswer";
import { addShortcuts } from "../shell/shortcuts";
import { stance } from "../state/playback";
import { failed, scene, solving } from "../state/scene";
import { chooseSide, otherSide, panel, side, subject } from "../state/selection";
import { changingCast } from "../viewport/cast";
import { Empty } from "../widgets/Empty";
import { Segmented } from "../widgets/Segmented";
import { SideSwitch } from "../widgets/SideSwitch";
import { Alignment } from "./Alignment";
import { Changes } from "./Changes";
import { describe, type Pair, PoseEditor } from "./editor";
import { JointEditor } from "./JointEditor";
import { Library } from "./Library";
import { blend, heldJoint, mover } from "./preview";

function toggleEditing(): void {
  const editing = panel.value === "pose" && stance.value === "pose";
  panel.value = "pose";
  stance.value = editing ? "motion" : "pose";
}

addShortcuts("General", [
  { keys: "E", does: "Edit the pose, or run", run: toggleEditing },
  {
    keys: "X",
    does: "Source or target",
    run: () => chooseSide(otherSide(side.value)),
  },
]);

function Editing({ editor }: { editor: PoseEditor }) {
  useEffect(() => {
    mover.value = (placement) => editor.move(placement);
  });
  useEffect(
    () => () => {
      mover.value = heldJoint.value = undefined;
      blend.value = 1;
    },
    [],
  );
  useSignalEffect(() => {
    const caughtUp = !busy.value && !solving.value && !changingCast.value;
    if (caughtUp && heldJoint.value?.dragging === false) heldJoint.value = undefined;
  });
  return (
    <>
      <Library editor={editor} />
      <JointEditor editor={editor} />
      <Alignment editor={editor} />
      <Changes editor={editor} />
    </>
  );
}

function PairPose({ pair }: { pair: Pair }) {
  const about = JSON.stringify([pair.source.rig, pair.target.rig, pair[side.value].asset, side.value]);
  const { value, error } = useAnswer(about, (unsaved) => describe(pair, side.peek(), unsaved));
  if (error !== undefined) return <Empty title="The pose cannot be edited">{error}</Empty>;
  return value ? <Editing key={about} editor={new PoseEditor(pair, side.value, value)} /> : null;
}

function Body() {
  const { source, target, map = "" } = scene.value ?? {};
  if (subject.value?.kind !== "job") {
    return (
      <Empty title="Choose a clip">
        A retarget pose belongs to the map between a clip's rig and its target.
      </Empty>
    );
  }
  if (source && target) return <PairPose pair={{ source, target, map }} />;
  return failed.value ? <Empty title="No pose to show">Fix the errors in the viewport first.</Empty> : null;
}

export function PosePanel() {
  return (
    <>
      <div class="row pose-modes">
        <SideSwitch />
        <Segmented
          label="Mode"
          choices={[
            ["motion", "Run"],
            ["pose", "Edit pose"],
          ]}
          value={stance.value}
          onChange={(chosen) => (stance.value = chosen)}
        />
      </div>
      <Body />
    </>
  );
}
