// Edits the retarget pose that one side of the pair stands in.
import type { MessageInitShape } from "@bufbuild/protobuf";

import { client } from "../client";
import { type Action, set } from "../edits/actions";
import { apply } from "../edits/store";
import type { Texts } from "../edits/texts";
import type { DescribeMapResponse, DescribeRigResponse } from "../gen/rigcast/v1/describe_pb";
import type { DraftEditsResponse, PoseActionSchema } from "../gen/rigcast/v1/edit_pb";
import type { Character } from "../gen/rigcast/v1/scene_pb";
import { stance } from "../state/playback";
import { otherSide, type Side } from "../state/selection";
import { restOf, retargetPoseOf } from "../viewport/motion";
import { heldJoint, type Placement } from "./preview";

export type Command = NonNullable<MessageInitShape<typeof PoseActionSchema>["action"]>;

/** A joint's line in a pose. */
export type Entry = number[] | { turn?: number[]; shift?: number[] };
type Poses = Record<string, Record<string, Entry> | undefined>;

export interface Pair extends Record<Side, Character> {
  /** The map's name. */
  map: string;
}

/** What the documents say. It is asked for as a whole, so that its parts agree. */
export interface Documents {
  rig: DescribeRigResponse;
  map: DescribeMapResponse;
  poses: Poses;
  savedPoses: Poses;
  /** The names of the other rig's poses. */
  otherPoses: string[];
}

export async function describe(pair: Pair, side: Side, unsaved: Texts): Promise<Documents> {
  const describeRig = ({ rig, asset }: Character) => client.describeRig({ rig, asset, unsaved });
  const [rig, other, map] = await Promise.all([
    describeRig(pair[side]),
    describeRig(pair[otherSide(side)]),
    client.describeMap({ source: pair.source.rig, target: pair.target.rig, map: pair.map, unsaved }),
  ]);
  const posesIn = async (texts: Texts) => {
    const { json } = await client.describeDocument({ path: rig.file, unsaved: texts });
    return (JSON.parse(json || "{}") as { poses?: Poses }).poses ?? {};
  };
  const poses = await posesIn(unsaved);
  const savedPoses = rig.file in unsaved ? await posesIn({}) : poses;
  return { rig, map, poses, savedPoses, otherPoses: other.poses.map(({ name }) => name) };
}

/** Poses that no rig holds. */
export const BUILT_IN = ["auto", "rest"];

function nameApartFrom(taken: readonly string[], stem: string): string {
  let name = stem;
  for (let count = 2; taken.includes(name); count++) name = `${stem}-${count}`;
  return name;
}

function poseAction({ rig, asset }: Character, pose: string, command: Command): Action {
  return { action: { case: "pose", value: { rig, asset, pose, action: command } } };
}

/** The command that writes down the pose that a character stands in. Unset where that is its rest. */
function snapshotOf(character: Character): Command | undefined {
  const changed = (character.skeleton?.joints ?? [])
    .map((name, joint) => ({ name, rest: restOf(character, joint), posed: retargetPoseOf(character, joint) }))
    .filter(({ rest, posed }) => {
      const turned = rest.quaternion.normalize().angleTo(posed.quaternion.normalize()) > 1e-4;
      return turned || rest.position.distanceTo(posed.position) > 1e-4 * (rest.position.length() || 1);
    });
  if (changed.length === 0) return undefined;
  const pose = {
    rotations: changed.flatMap(({ posed }) => posed.quaternion.toArray()),
    translations: changed.flatMap(({ posed }) => posed.position.toArray()),
  };
  return { case: "place", value: { joints: changed.map(({ name }) => name), pose } };
}

export class PoseEditor {
  readonly character: Character;
  readonly name: string;
  /** Whether the rig holds it. */
  readonly written: boolean;
  /** Whether the pose on show is that one as written. An automatic target has its source straightened. */
  readonly direct: boolean;

  constructor(
    private readonly pair: Pair,
    readonly side: Side,
    readonly documents: Documents,
  ) {
    this.character = pair[side];
    this.name = this.nameOn(side);
    this.written = !BUILT_IN.includes(this.name);
    this.direct = this.written && this.nameOn("target") !== "auto";
  }

  /** The other character, as it stands. */
  get other(): { rig: string; pose: string } {
    return { rig: this.pair[otherSide(this.side)].rig, pose: this.nameOn(otherSide(this.side)) };
  }

  freeName(stem: string): string {
    return nameApartFrom(Object.keys(this.documents.poses), stem);
  }

  action(command: Command, pose = this.name): Action {
    return poseAction(this.character, pose, command);
  }

  /** Makes the map name a pose. */
  use(pose: string): Action[] {
    const pair = { source: this.pair.source.rig, target: this.pair.target.rig };
    const writeMap: Action[] = this.documents.map.automatic
      ? [{ action: { case: "autoMap", value: pair } }]
      : [];
    return [...writeMap, this.naming(this.side, pose)];
  }

  /** Writes the pose on show into the rig under a new name, and uses that. The motion stays as it is. */
  copyAs(pose: string): Action[] {
    const copy = this.direct
      ? this.action({ case: "duplicate", value: pose })
      : this.action(snapshotOf(this.character) ?? { case: "create", value: {} }, pose);
    return [copy, ...this.use(pose), ...this.holdOther()];
  }

  /** Runs a command on the pose, or on a copy of one that cannot be edited as it is. */
  run(command: Command, label: string, gesture?: object): Promise<DraftEditsResponse | undefined> {
    stance.value = "pose";
    if (this.direct) return apply([this.action(command)], label, gesture);
    const pose = this.freeName(`for-${this.other.rig}`);
    return apply([...this.copyAs(pose), this.action(command, pose)], label, gesture);
  }

  move(placement: Placement, gesture?: object): void {
    const joint = this.character.skeleton?.joints[placement.joint] ?? "";
    const pose = { rotations: placement.rotation.toArray(), translations: placement.translation?.toArray() };
    const label = `${placement.translation ? "Move" : "Turn"} ${joint}`;
    void this.run({ case: "place", value: { joints: [joint], pose } }, label, gesture);
    heldJoint.value = { ...placement, dragging: false };
  }

  private nameOn(side: Side): string {
    return side === "source" ? this.documents.map.sourcePose : this.documents.map.targetPose;
  }

  private naming(side: Side, pose: string): Action {
    return set(this.documents.map.file, [`${side}_pose`], pose);
  }

  /** With an automatic target, both poses are worked out together: to fix one alone would move the other. */
  private holdOther(): Action[] {
    if (this.nameOn("target") !== "auto") return [];
    const side = otherSide(this.side);
    const snapshot = snapshotOf(this.pair[side]);
    if (snapshot === undefined) return [this.naming(side, "rest")];
    const pose = nameApartFrom(this.documents.otherPoses, `for-${this.character.rig}`);
    return [poseAction(this.pair[side], pose, snapshot), this.naming(side, pose)];
  }
}
