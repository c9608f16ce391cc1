import { useComputed } from "@preact/signals";

import { client } from "../client";
import { unsaved } from "../edits/texts";
import { useAnswer } from "../edits/useAnswer";
import { pathOf } from "../forms/documents";
import { Form } from "../forms/Form";
import { effective, keyOf, type Slot } from "../forms/slot";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";
import { characters, targetRig } from "../state/scene";
import { followName, type Stack } from "./arrange";
import type { Kind } from "./kinds";
import type { Op } from "./ops";

export function OpForm({ stack, op, kind, slot }: { stack: Stack; op: Op; kind: Kind; slot: Slot }) {
  const rig = targetRig.value;
  // A step of a drag changes the stack, and no rig.
  const edited = useComputed(() => unsaved.value[pathOf(DocumentKind.RIG, targetRig.value)]).value;
  const { value: target } = useAnswer(
    JSON.stringify([rig, edited]),
    (unsaved) => client.describeRig({ rig, unsaved }),
    "saved",
  );
  const chains = target?.chains.map(({ name }) => name) ?? [];
  const [ours, theirs] = [target?.character, characters.value.source].map((one) => one?.skeleton?.joints);
  const names = {
    chains,
    "curves keys": chains,
    pose: target?.poses.map(({ name }) => name),
    pivot: theirs,
    from: op.type === "base_pose" ? ours : undefined,
    exclude: ours,
    joints: effective(keyOf(slot, "from_source")) === true ? theirs : ours,
    "joints keys": ours,
  };
  // Profiles find an op by its name, so they cannot change that.
  const common = kind.common.filter(({ key }) => key !== "name" || slot.fallback === undefined);
  return (
    <Form
      groups={[kind.own, common]}
      slot={slot}
      about={kind.about}
      names={names}
      also={{ name: (name) => followName(stack, op, name) }}
    />
  );
}
