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
  /** Whether the target's pose is the automatic one or a change to that, so that the source is aligned to it. */
  aligned: boolean;
  /** The rig's poses whose lines are changes from the automatic pose. */
  fromAuto: string[];
}

export async function describe(pair: Pair, side: Side, unsaved: Texts): Promise<Documents> {
  const describeRig = ({ rig, asset }: Character) => client.describeRig({ rig, asset, unsaved });
  const describeMap = (map: string) =>
    client.describeMap({ source: pair.source.rig, target: pair.target.rig, map, unsaved });
  const [rig, other, map] = await Promise.all([
    describeRig(pair[side]),
    describeRig(pair[otherSide(side)]),
    // The scene may still name a map that has just gone.
    describeMap(pair.map).catch(() => describeMap("")),
  ]);
  const rigIn = async (path: string, texts: Texts) => {
    const { json } = await client.describeDocument({ path, unsaved: texts });
    return JSON.parse(json || "{}") as { poses?: Poses; from_auto?: string | string[] };
  };
  const own = await rigIn(rig.file, unsaved);
  const saved = rig.file in unsaved ? await rigIn(rig.file, {}) : own;
  const target = side === "target" ? own : await rigIn(other.file, unsaved);
  return {
    rig,
    map,
    poses: own.poses ?? {},
    savedPoses: saved.poses ?? {},
    otherPoses: other.poses.map(({ name }) => name),
    aligned: ["auto", target.from_auto].flat().includes(map.targetPose),
    fromAuto: ["auto", own.from_auto ?? []].flat(),
  };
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
  /** Whether its lines are turns from the automatic pose. */
  readonly fromAuto: boolean;

  constructor(
    private readonly pair: Pair,
    readonly side: Side,
    readonly documents: Documents,
  ) {
    this.character = pair[side];
    this.name = this.nameOn(side);
    this.written = !BUILT_IN.includes(this.name);
    this.fromAuto = documents.aligned && documents.fromAuto.includes(this.name);
    this.direct = this.fromAuto || (this.written && !documents.aligned);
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
    if (!this.direct) return this.snapshotAs(pose);
    return [this.action({ case: "duplicate", value: pose }), ...this.use(pose)];
  }

  /** As `copyAs`, but as changes from rest, which can be shifted and blended. */
  snapshotAs(pose: string): Action[] {
    if (this.direct && !this.fromAuto) return this.copyAs(pose);
    const copy = this.action(snapshotOf(this.character) ?? { case: "create", value: {} }, pose);
    return [copy, ...this.use(pose), ...this.holdOther()];
  }

  /** Runs a command on the pose, or on a copy of one that cannot be edited as it is. */
  run(command: Command, label: string, gesture?: object): Promise<DraftEditsResponse | undefined> {
    stance.value = "pose";
    const shifts = command.case === "place" && (command.value.pose?.translations?.length ?? 0) > 0;
    const onlyTurns = !shifts && command.case !== "snap" && command.case !== "blend";
    if (this.fromAuto ? onlyTurns : this.direct) return apply([this.action(command)], label, gesture);
    const pose = this.freeName(`for-${this.other.rig}`);
    return apply([...this.snapshotAs(pose), this.action(command, pose)], label, gesture);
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
    if (!this.documents.aligned) return [];
    const side = otherSide(this.side);
    const snapshot = snapshotOf(this.pair[side]);
    if (snapshot === undefined) return [this.naming(side, "rest")];
    const pose = nameApartFrom(this.documents.otherPoses, `for-${this.character.rig}`);
    return [poseAction(this.pair[side], pose, snapshot), this.naming(side, pose)];
  }
}
