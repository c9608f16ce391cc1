// Retargets with three.js: SkeletonUtils.retargetClip.
import { readFileSync, writeFileSync } from 'node:fs';
import { AnimationMixer, Group, Matrix4, Quaternion, Skeleton, Vector3 } from 'three';
import { GLTFExporter } from 'three/addons/exporters/GLTFExporter.js';
import { BVHLoader } from 'three/addons/loaders/BVHLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { retargetClip } from 'three/addons/utils/SkeletonUtils.js';
import { FPS, bareGlb, fit, frameCount, job, lower, planted, present, report, stature, timed, upright } from './common.mjs';

/** @typedef {import('three').Object3D} Node */
/** @typedef {import('three').Bone} Bone */

// The part of the browser's FileReader that GLTFExporter uses.
class FileReader {
  result = new ArrayBuffer(0);
  onloadend = () => {};

  /** @param {Blob} blob */
  async readAsArrayBuffer(blob) {
    this.result = await blob.arrayBuffer();
    this.onloadend();
  }
}
Object.assign(globalThis, { FileReader });

const args = job();

/** @param {string} path @param {string | undefined | false} clip */
const loadGlb = (path, clip) => new GLTFLoader().parseAsync(bareGlb(path, clip).buffer, '');

/** @param {string} path */
function loadBvh(path) {
  const { skeleton, clip } = new BVHLoader().parse(readFileSync(path, 'utf8'));
  // The loader adds OFFSET to position channels, which in these files already hold it.
  for (const track of clip.tracks.filter((t) => t.name.endsWith('.position'))) {
    const offset = present(skeleton.getBoneByName(track.name.slice(0, -9))).position.toArray();
    if (offset.every((value, i) => Math.fround(value) === track.values[i])) continue; // has no such channels
    track.values = track.values.map((value, i) => value - offset[i % 3]);
  }
  return { scene: new Group().add(skeleton.bones[0]), animations: [clip] };
}

/** @param {Node} root @param {Record<string, string>} names @returns {Record<string, Bone>} */
function joints(root, names) {
  const named = new Map();
  root.traverse((node) => {
    const name = node.userData.name ?? node.name;
    if ('isBone' in node || !named.has(name)) named.set(name, node);
  });
  return Object.fromEntries(args.roles.map((role) => [role, named.get(names[role])]));
}

/** @param {Record<string, Node>} nodes */
const pose = (nodes) => Object.fromEntries(args.roles.map((r) => [r, nodes[r].getWorldPosition(new Vector3())]));

/** @param {Node} node */
const worldTurn = (node) => node.getWorldQuaternion(new Quaternion());

/**
 * The mapped joints and all above them, parents first, bound as they now stand. Skeleton.pose(),
 * which retargetClip calls, goes wrong below a turned or scaled parent that is not a bone.
 * @param {Node} root @param {Node[]} mapped
 */
function wholeSkeleton(root, mapped) {
  const wanted = new Set(mapped);
  for (const node of mapped) node.traverseAncestors((above) => wanted.add(above));
  /** @type {Bone[]} */
  const bones = [];
  root.updateMatrixWorld(true);
  root.traverse((node) => wanted.has(node) && bones.push(Object.assign(node, { isBone: /** @type {const} */ (true) })));
  return new Skeleton(bones);
}

const [[source, target], load_s] = await timed(async () => [
  args.bvh ? loadBvh(args.source) : await loadGlb(args.source, args.clip),
  await loadGlb(args.target, false),
]);
const [clip] = source.animations;
const start = Math.min(...clip.tracks.map((track) => track.times[0]));
for (const track of clip.tracks) track.times = track.times.map((time) => time - start);
const frames = frameCount(clip.resetDuration().duration);
clip.duration = (frames - 1) / FPS;

const from = joints(source.scene, args.from);
const to = joints(target.scene, args.to);
const pivot = Object.assign(new Group().add(source.scene), { skeleton: new Skeleton(Object.values(from)) });
const mixer = new AnimationMixer(source.scene);
/** @param {number} frame */
function poseAt(frame) {
  mixer.clipAction(clip).play();
  mixer.setTime(Math.min(frame / FPS, clip.duration - 1e-6)); // the very end wraps to the start
  return pose(from);
}
const floor = args.bvh ? planted(Array.from({ length: frames }, (_, i) => poseAt(i))) : lower(pose(from));
mixer.stopAllAction();
const standing = upright(pose(from));
const [sourceRest, targetRest] = [standing ? pose(from) : poseAt(0), pose(to)];
const { yaw, scale, turns } = fit(sourceRest, targetRest, !args.bvh || !standing);
pivot.rotation.y = yaw;

const lift = (lower(targetRest) + stature(targetRest)) / scale - floor - stature(sourceRest);
const options = {
  names: Object.fromEntries(args.roles.map((role) => [to[role].name, from[role].name])),
  localOffsets: Object.fromEntries(
    args.roles.map((role) => {
      const offset = worldTurn(from[role]).invert().multiply(turns[role]).multiply(worldTurn(to[role]));
      return [to[role].name, new Matrix4().makeRotationFromQuaternion(offset)];
    }),
  ),
  hip: from.hips.name,
  hipPosition: new Vector3(0, lift, 0),
  scale,
  fps: frames / clip.duration, // it makes round(duration * fps) keys, both ends included
  preserveBoneMatrix: false,
};
mixer.stopAllAction();
const rig = Object.assign(new Group(), { skeleton: wholeSkeleton(target.scene, Object.values(to)) });
const [made, retarget_s] = await timed(() => retargetClip(rig, pivot, clip, options), args.repeat);

const [, write_s] = await timed(async () => {
  rig.skeleton.pose();
  for (const track of made.tracks) {
    const [, name, property] = present(track.name.match(/^\.bones\[(.*)\]\.(\w+)$/));
    track.name = `${present(rig.skeleton.getBoneByName(name)).uuid}.${property}`;
  }
  target.scene.traverse((node) => (node.name = node.userData.name ?? node.name));
  const glb = await new GLTFExporter().parseAsync(target.scene, { binary: true, animations: [made] });
  writeFileSync(args.out, new Uint8Array(/** @type {ArrayBuffer} */ (glb)));
});
report('three', 'three', { frames, joints: args.roles.length, load_s, retarget_s, write_s });
