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
import type { Side } from "../state/selection";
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
}

export async function describe(pair: Pair, side: Side, unsaved: Texts): Promise<Documents> {
  const [rig, map] = await Promise.all([
    client.describeRig({ rig: pair[side].rig, asset: pair[side].asset, unsaved }),
    client.describeMap({ source: pair.source.rig, target: pair.target.rig, map: pair.map, unsaved }),
  ]);
  const posesIn = async (texts: Texts) => {
    const { json } = await client.describeDocument({ path: rig.file, unsaved: texts });
    return (JSON.parse(json || "{}") as { poses?: Poses }).poses ?? {};
  };
  const poses = await posesIn(unsaved);
  return { rig, map, poses, savedPoses: rig.file in unsaved ? await posesIn({}) : poses };
}

/** Poses that no rig holds. */
export const BUILT_IN = ["auto", "rest"];

export class PoseEditor {
  readonly character: Character;
  readonly name: string;
  /** Whether the rig holds it. */
  readonly written: boolean;

  constructor(
    private readonly pair: Pair,
    readonly side: Side,
    readonly documents: Documents,
  ) {
    this.character = pair[side];
    this.name = side === "source" ? documents.map.sourcePose : documents.map.targetPose;
    this.written = !BUILT_IN.includes(this.name);
  }

  /** The other character, as it stands. */
  get other(): { rig: string; pose: string } {
    const { rig, poseName } = this.pair[this.side === "source" ? "target" : "source"];
    return { rig, pose: poseName };
  }

  freeName(stem: string): string {
    let name = stem;
    for (let count = 2; Object.hasOwn(this.documents.poses, name); count++) name = `${stem}-${count}`;
    return name;
  }

  action(command: Command, pose = this.name): Action {
    const { rig, asset } = this.character;
    return { action: { case: "pose", value: { rig, asset, pose, action: command } } };
  }

  /** Makes the map name a pose. */
  use(pose: string): Action[] {
    const { file, automatic } = this.documents.map;
    const pair = { source: this.pair.source.rig, target: this.pair.target.rig };
    const writeMap: Action[] = automatic ? [{ action: { case: "autoMap", value: pair } }] : [];
    return [...writeMap, set(file, [`${this.side}_pose`], pose)];
  }

  /** Writes the pose on show into the rig under a new name, and uses that. */
  copyAs(pose: string): Action[] {
    const copy = this.written
      ? this.action({ case: "duplicate", value: pose })
      : this.action(this.placeAll(), pose);
    return [copy, ...this.use(pose)];
  }

  /** Runs a command on the pose. A built-in one is first copied into the rig. */
  run(command: Command, label: string, gesture?: object): Promise<DraftEditsResponse | undefined> {
    stance.value = "pose";
    if (this.written) return apply([this.action(command)], label, gesture);
    const pose = this.freeName("edited");
    return apply([...this.copyAs(pose), this.action(command, pose)], label, gesture);
  }

  move(placement: Placement, gesture?: object): void {
    const joint = this.character.skeleton?.joints[placement.joint] ?? "";
    const pose = { rotations: placement.rotation.toArray(), translations: placement.translation?.toArray() };
    void this.run(
      { case: "place", value: { joints: [joint], pose } },
      `${placement.translation ? "Move" : "Turn"} ${joint}`,
      gesture,
    );
    heldJoint.value = { ...placement, dragging: false };
  }

  private placeAll(): Command {
    const names = this.character.skeleton?.joints ?? [];
    const changed = names
      .map((name, joint) => ({
        name,
        rest: restOf(this.character, joint),
        posed: retargetPoseOf(this.character, joint),
      }))
      .filter(
        ({ rest, posed }) =>
          !rest.quaternion.equals(posed.quaternion) || !rest.position.equals(posed.position),
      );
    if (changed.length === 0) return { case: "create", value: {} };
    const pose = {
      rotations: changed.flatMap(({ posed }) => posed.quaternion.toArray()),
      translations: changed.flatMap(({ posed }) => posed.position.toArray()),
    };
    return { case: "place", value: { joints: changed.map(({ name }) => name), pose } };
  }
}
