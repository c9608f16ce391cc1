// Retargets with Babylon.js: AnimatorAvatar.retargetAnimationGroup, root and ground fixes on.
import { readFileSync, writeFileSync } from 'node:fs';
import '@babylonjs/core/Animations/animatable.js';
import { Animation } from '@babylonjs/core/Animations/animation.js';
import { AnimationGroup } from '@babylonjs/core/Animations/animationGroup.js';
import { AnimatorAvatar } from '@babylonjs/core/Animations/animatorAvatar.js';
import { NullEngine } from '@babylonjs/core/Engines/nullEngine.js';
import { ImportMeshAsync } from '@babylonjs/core/Loading/sceneLoader.js';
import { Quaternion } from '@babylonjs/core/Maths/math.vector.js';
import { TransformNode } from '@babylonjs/core/Meshes/transformNode.js';
import { Logger } from '@babylonjs/core/Misc/logger.js';
import { Scene } from '@babylonjs/core/scene.js';
import { ReadBvh } from '@babylonjs/loaders/BVH/bvhLoader.js';
import '@babylonjs/loaders/glTF/2.0/glTFLoader.js';
import { GLTF2Export } from '@babylonjs/serializers/glTF/2.0/glTFSerializer.js';
import { Vector3 } from 'three/src/math/Vector3.js';
import { FPS, bareGlb, fit, frameCount, job, lower, planted, present, report, timed, upright } from './common.mjs';

/** @typedef {import('@babylonjs/core/node.js').Node} Node */
/** @typedef {{ animations: { samplers: { input: number }[] }[], accessors: { min: number[] }[] }} Gltf */
/** @typedef {{ root: TransformNode, start: number, tracks: { target: TransformNode, animation: Animation }[] }} Model */

Logger.LogLevels = Logger.ErrorLogLevel;
const args = job();
const engine = new NullEngine();
const [sourceScene, targetScene] = [0, 1].map(() => Object.assign(new Scene(engine), { useRightHandedSystem: true }));

/** @param {string} path @param {string | undefined | false} clip @param {Scene} scene @returns {Promise<Model>} */
async function loadGlb(path, clip, scene) {
  /** @type {Gltf} */
  let doc = { animations: [], accessors: [] };
  /** @param {{ json: object }} parsed */
  const onParsed = ({ json }) => (doc = /** @type {Gltf} */ (json));
  const gltf = { animationStartMode: 0, skipMaterials: true, onParsed };
  const options = { pluginExtension: '.glb', pluginOptions: { gltf } };
  const { meshes, animationGroups } = await ImportMeshAsync(bareGlb(path, clip), scene, options);
  // The loader pads a clip back to time 0, so its real start is read from the file.
  const starts = doc.animations[0]?.samplers.map(({ input }) => doc.accessors[input].min[0]) ?? [0];
  return { root: meshes[0], start: Math.min(...starts), tracks: animationGroups[0]?.targetedAnimations ?? [] };
}

/** The BVH loader animates bones, and the retargeter takes only nodes. @param {string} path @returns {Model} */
function loadBvh(path) {
  const root = new TransformNode('bvh', sourceScene);
  const nodes = new Map();
  const tracks = ReadBvh(readFileSync(path, 'utf8'), sourceScene, null, { loopMode: Animation.ANIMATIONLOOPMODE_CYCLE }).bones.flatMap((bone) => {
    const target = new TransformNode(bone.name, sourceScene);
    target.parent = nodes.get(bone.parent) ?? root;
    target.position = bone.position.clone();
    target.rotationQuaternion = Quaternion.Identity();
    nodes.set(bone, target);
    return bone.animations.map((animation) => ({ target, animation }));
  });
  return { root, start: 0, tracks };
}

/** @param {Model} model @param {Record<string, string>} names @returns {Record<string, TransformNode>} */
function joints({ root }, names) {
  const nodes = root.getChildTransformNodes(false, (node) => node.getClassName() === 'TransformNode');
  return Object.fromEntries(args.roles.map((role) => [role, present(nodes.find((n) => n.name === names[role]))]));
}

/** @param {TransformNode} node */
const fresh = (node) => (node.computeWorldMatrix(true), node);

/** The local rotation that gives a node this world rotation. @param {TransformNode} node @param {Quaternion} turn */
const localTurn = (node, turn) =>
  node.parent instanceof TransformNode
    ? fresh(node.parent).absoluteRotationQuaternion.conjugate().multiply(turn)
    : turn.clone();

/** @param {Record<string, TransformNode>} nodes */
const pose = (nodes) =>
  Object.fromEntries(args.roles.map((role) => [role, new Vector3().copy(fresh(nodes[role]).absolutePosition)]));

/** Remembers how the nodes stand; the function returned puts them back. @param {Model} model */
function remember({ root }) {
  const saved = root
    .getChildTransformNodes()
    .map((n) => ({ node: n, position: n.position.clone(), turn: n.rotationQuaternion?.clone(), scaling: n.scaling.clone() }));
  return () =>
    saved.forEach(({ node, position, turn, scaling }) =>
      fresh(
        Object.assign(node, {
          position: position.clone(),
          rotationQuaternion: turn?.clone(),
          scaling: scaling.clone(),
        }),
      ),
    );
}

const [[source, target], load_s] = await timed(async () => [
  args.bvh ? loadBvh(args.source) : await loadGlb(args.source, args.clip, sourceScene),
  await loadGlb(args.target, false, targetScene),
]);
const from = joints(source, args.from);
const to = joints(target, args.to);
const [restSource, restTarget] = [source, target].map(remember);

const ends = source.tracks.map(({ animation }) => animation.getHighestFrame() / animation.framePerSecond);
const frames = frameCount(Math.max(...ends) - source.start);

/** @param {number} frame */
function poseAt(frame) {
  for (const { target: node, animation } of source.tracks) {
    const value = animation.evaluate((source.start + frame / FPS) * animation.framePerSecond);
    Reflect.set(node, animation.targetProperty, value);
  }
  return pose(from);
}
const ground = to.leftToes && to.rightToes ? 'Toes' : 'Foot';
const floor = args.bvh
  ? planted(
      Array.from({ length: frames }, (_, i) => poseAt(i)),
      ground,
    )
  : lower(pose(from), ground);
restSource();
const standing = upright(pose(from));
const [sourceRest, targetRest] = [standing ? pose(from) : poseAt(0), pose(to)];
const { yaw, scale, turns } = fit(sourceRest, targetRest, !args.bvh || !standing);

// The ground fix copies absolute heights, so the source gets the target's size and floor.
const pivot = (source.root.parent = new TransformNode('pivot', sourceScene));
pivot.rotation.y = yaw;
pivot.scaling.setAll(scale);
pivot.position.y = lower(targetRest, ground) - floor * scale;

// It drops the motion of unmapped joints, and its ground fix reads stale positions below them.
// So it is given a copy of the source with only the mapped joints, named as the target's, at 30 fps.
/** @type {Map<Node, TransformNode>} */
const copies = new Map(args.roles.map((role) => [from[role], new TransformNode(to[role].name, sourceScene)]));
/** @param {Node | null} node @returns {TransformNode | null} */
const nearest = (node) => node && (copies.get(node) ?? nearest(node.parent));
for (const [node, copy] of copies) copy.parent = nearest(node.parent);
const inOrder = source.root.getChildTransformNodes().filter((node) => copies.has(node));
function follow() {
  for (const node of inOrder) {
    const copy = present(copies.get(node));
    copy.rotationQuaternion = localTurn(copy, fresh(node).absoluteRotationQuaternion);
    copy.setAbsolutePosition(node.absolutePosition);
  }
}
const clip = new AnimationGroup(args.clip ?? 'clip', sourceScene);
/** @param {TransformNode} node @param {string} property @param {number} type */
const track = (node, property, type) => ({
  target: present(copies.get(node)),
  animation: new Animation(node.name, property, FPS, type),
});
const tracks = inOrder.map((node) => track(node, 'rotationQuaternion', Animation.ANIMATIONTYPE_QUATERNION));
tracks.push(track(from.hips, 'position', Animation.ANIMATIONTYPE_VECTOR3));
const samples = Array.from({ length: frames }, (_, frame) => {
  poseAt(frame);
  follow();
  return tracks.map((t) => ({ frame, value: Reflect.get(t.target, t.animation.targetProperty).clone() }));
});
tracks.forEach(({ target: node, animation }, i) => {
  animation.setKeys(samples.map((keys) => keys[i]));
  clip.addTargetedAnimation(animation, node);
});
if (standing) restSource();
else poseAt(0);
follow();
present(copies.get(from.hips)).position.y += (floor - lower(sourceRest, ground)) * scale; // a BVH rests below its floor

// It measures from each skeleton's rest pose, so the target's is made to match the source's.
const aligned = new Map(
  args.roles.map((role) => [
    to[role],
    Quaternion.FromArray(turns[role].toArray()).multiply(to[role].absoluteRotationQuaternion),
  ]),
);
for (const node of target.root.getChildTransformNodes().filter((n) => aligned.has(n))) {
  node.rotationQuaternion = localTurn(node, present(aligned.get(node)));
}
const avatar = new AnimatorAvatar('avatar', target.root, false, false);
for (const skeleton of avatar.skeletons) {
  skeleton.prepare(true);
  skeleton.setCurrentPoseAsRest();
}

const options = {
  rootNodeName: to.hips.name,
  groundReferenceNodeName: to[`left${ground}`].name,
  groundReferenceVerticalAxis: /** @type {const} */ ('Y'),
  fixRootPosition: true,
  fixGroundReference: true,
  fixGroundReferenceDynamicRefNode: true,
};
const [made, retarget_s] = await timed(() => avatar.retargetAnimationGroup(clip, options), args.repeat);

const [, write_s] = await timed(async () => {
  restTarget();
  targetScene.animationGroups = [made];
  const { files } = await GLTF2Export.GLBAsync(targetScene, 'out');
  writeFileSync(args.out, new Uint8Array(await /** @type {Blob} */ (files['out.glb']).arrayBuffer()));
});
report('babylon', '@babylonjs/core', { frames, joints: args.roles.length, load_s, retarget_s, write_s });
engine.dispose();
