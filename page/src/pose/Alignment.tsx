// The commands that pose many joints at once.
import { signal } from "@preact/signals";

import { Select } from "../forms/Select";
import { AlignBy } from "../gen/rigcast/v1/edit_pb";
import { notify } from "../state/notices";
import { pickedJoints } from "../state/selection";
import { Button } from "../widgets/Button";
import { Check } from "../widgets/Check";
import { Section } from "../widgets/Section";
import { counted } from "../words";
import type { Command, PoseEditor } from "./editor";

const WAYS = [
  [AlignBy.DIRECTION, "Direction"],
  [AlignBy.LOCAL_AXES, "Local axes"],
  [AlignBy.GLOBAL_AXES, "Global axes"],
  [AlignBy.MESH, "Mesh"],
] as const;

const by = signal(AlignBy.DIRECTION);
const children = signal(true);

export function Alignment({ editor }: { editor: PoseEditor }) {
  const picked = pickedJoints.value;
  const joints = { joints: [...picked], children: children.value };
  const { other } = editor;
  const button = (caption: string, hint: string, command: Command) => {
    const run = async () => {
      const reply = await editor.run(command, caption);
      if (reply?.drafts.length === 0) notify("That changes nothing in this pose.");
    };
    return (
      <Button label={hint} onClick={() => void run()}>
        {caption}
      </Button>
    );
  };
  return (
    <Section title="Commands">
      <div class="field">
        <span>Whole body</span>
        <div class="row wrap">
          {button("T-pose", "Stand in a T-pose", { case: "tPose", value: {} })}
          {button("Match", `Stand as ${other.rig} does, roll included`, { case: "match", value: other })}
          {button("Snap", "Bring the lowest joint to its height at rest", { case: "snap", value: {} })}
        </div>
      </div>
      <div class="field">
        <span>Align by</span>
        <Select
          label="Align by"
          eager
          value={String(by.value)}
          options={WAYS.map(([way, caption]) => [String(way), caption])}
          onChange={(way) => (by.value = Number(way))}
        />
      </div>
      <div class="field">
        <span>{picked.length === 0 ? "All joints" : counted(picked.length, "joint")}</span>
        <div class="row wrap">
          {button("Align", `Turn them to lie as those of ${other.rig} do`, {
            case: "align",
            value: { to: other, by: by.value, joints },
          })}
          {button("Reset", "Put them back to their rest", { case: "reset", value: joints })}
          {picked.length === 1 &&
            button("Snap by it", `Raise or lower the body until ${picked[0]} is as high as at rest`, {
              case: "snap",
              value: { joint: picked[0] },
            })}
          {picked.length > 0 && (
            <Check checked={children.value} onChange={(checked) => (children.value = checked)}>
              Children
            </Check>
          )}
        </div>
      </div>
    </Section>
  );
}
