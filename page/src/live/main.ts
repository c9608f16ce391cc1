// The page of `rigcast live`: one character, in the stream's latest pose.
import "../theme/base.css";
import "./live.css";

import { Box3, Group, Mesh, type Object3D, SkeletonHelper, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

import { authorization, keepToken } from "../token";
import { matt } from "../viewport/materials";
import { Orbit } from "../viewport/orbit";
import { Stage } from "../viewport/stage";

interface Character {
  name: string;
  joints: number;
  pelvis: number;
  toModel: number[];
  floor: number;
  leg: number;
}

const FLOATS_PER_JOINT = 10;
const HEIGHT_IN_LEGS = 2.1;

async function request(what: string): Promise<Response> {
  const response = await fetch(`live/${what}`, { headers: { authorization: authorization() } }).catch(() => {
    throw new Error("rigcast live has ended");
  });
  if (!response.ok) throw new Error("Open the whole address that rigcast live printed");
  return response;
}

/** Puts the character on the stage. */
async function load(character: Character, stage: Stage): Promise<{ model: Group; joints: Object3D[] }> {
  const { scene, parser } = await new GLTFLoader().parseAsync(
    await (await request("mesh")).arrayBuffer(),
    "",
  );
  const model = new Group().add(scene);
  model.matrixAutoUpdate = false;
  model.matrix.fromArray(character.toModel).setPosition(0, -character.floor, 0);
  stage.world.add(model);
  scene.traverse((object) => {
    if (!(object instanceof Mesh)) return;
    const mesh = object as Mesh;
    mesh.material = matt(mesh.material);
    mesh.castShadow = true;
    // Its bounds are those of the bind pose, which the motion leaves behind.
    mesh.frustumCulled = false;
  });
  if (!scene.getObjectByProperty("isMesh", true)) stage.world.add(new SkeletonHelper(scene));
  const node = (_: unknown, joint: number) => parser.getDependency("node", joint) as Promise<Object3D>;
  model.updateMatrixWorld(true);
  return { model, joints: await Promise.all(Array.from({ length: character.joints }, node)) };
}

async function play(canvas: HTMLCanvasElement, say: (text: string) => void): Promise<never> {
  const character = (await (await request("character")).json()) as Character;
  const stage = new Stage(canvas);
  const [orbit, { model, joints }] = [new Orbit(stage), await load(character, stage)];
  const hips = () => joints[character.pelvis]?.getWorldPosition(new Vector3()) ?? new Vector3();
  const height = Math.max(HEIGHT_IN_LEGS * character.leg, new Box3().setFromObject(model).max.y);
  orbit.frame(new Box3().setFromCenterAndSize(hips().setY(height / 2), new Vector3(0, height, 0)));
  orbit.track(hips().setY(0), false);

  for (
    let pose = new Float32Array();
    ;
    pose = new Float32Array(await (await request("pose")).arrayBuffer())
  ) {
    say(`${character.name}: ${pose.length > 0 ? "live" : "waiting for the stream"}`);
    for (const [index, joint] of pose.length > 0 ? joints.entries() : []) {
      const at = index * FLOATS_PER_JOINT;
      joint.position.fromArray(pose, at);
      joint.quaternion.fromArray(pose, at + 3);
      joint.scale.fromArray(pose, at + 7);
    }
    orbit.track(hips().setY(0), true);
    stage.floor.surround(hips(), height, height);
    stage.redraw();
  }
}

keepToken();
const [canvas, status] = [document.querySelector("canvas"), document.querySelector("p")];
if (canvas && status) {
  const say = (text: string) => {
    if (status.textContent !== text) status.textContent = text;
  };
  play(canvas, say).catch((error: unknown) => say(error instanceof Error ? error.message : String(error)));
}
