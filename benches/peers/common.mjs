// What the two JavaScript drivers share: the command line, timing and the set-up of a pair.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { Quaternion } from 'three/src/math/Quaternion.js';
import { Vector3 } from 'three/src/math/Vector3.js';

export const FPS = 30;
const UP = new Vector3(0, 1, 0);
const SIDES = ['left', 'right'];
const FINGERS = ['Thumb', 'Index', 'Middle', 'Ring', 'Little'];
const KNUCKLES = ['Metacarpal', 'Proximal', 'Intermediate', 'Distal'];

/** @typedef {Record<string, Vector3>} Pose World positions by role. */

/** @param {string | URL} path */
const json = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** The command line, with `roles` the roles that both skeletons have. */
export function job() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { clip: { type: 'string' }, repeat: { type: 'string', default: '0' } },
  });
  if (positionals.length !== 5) {
    throw new Error('usage: SOURCE SOURCE_ROLES TARGET TARGET_ROLES OUT.glb [--clip NAME] [--repeat N]');
  }
  const [source, sourceRoles, target, targetRoles, out] = positionals;
  const { roles: from, walk } = json(sourceRoles);
  const { roles: to } = json(targetRoles);
  const roles = Object.keys(from).filter((role) => from[role] && to[role]);
  const bvh = /\.bvh$/i.test(source);
  return { ...values, source, target, out, from, to, roles, bvh, clip: values.clip ?? walk, repeat: +values.repeat };
}

/**
 * A GLB without its materials, which need a browser, and with only the named clip (or its only one).
 * @param {string} path
 * @param {string | undefined | false} clip false keeps no clip
 */
export function bareGlb(path, clip) {
  const file = readFileSync(path);
  const end = 20 + file.readUInt32LE(12);
  const doc = JSON.parse(file.toString('utf8', 20, end));
  for (const key of ['materials', 'textures', 'images', 'extensions']) delete doc[key];
  for (const mesh of doc.meshes ?? []) for (const part of mesh.primitives) delete part.material;
  /** @type {{ name?: string }[]} */
  const all = clip === false ? [] : doc.animations;
  doc.animations = all.filter((a) => all.length === 1 || a.name === clip);
  if (all.length && !doc.animations.length) throw new Error(`--clip must be one of ${all.map((a) => a.name)}`);
  const text = Buffer.from(JSON.stringify(doc));
  const padding = Buffer.alloc(-text.length & 3, ' ');
  const glb = Buffer.concat([file.subarray(0, 20), text, padding, file.subarray(end)]);
  glb.writeUInt32LE(glb.length, 8);
  glb.writeUInt32LE(text.length + padding.length, 12);
  return new Uint8Array(glb);
}

/** @template T @param {T | null | undefined} value @returns {T} */
export function present(value) {
  if (value === null || value === undefined) throw new Error('a joint or track that the roles name is missing');
  return value;
}

/** @param {number} seconds */
export const frameCount = (seconds) => Math.floor(seconds * FPS + 1e-3) + 1;

/** @param {Pose} pose @param {string} a @param {string} b */
const span = (pose, a, b) => pose[b].clone().sub(pose[a]);

/** @param {Pose} pose */
const leg = (pose) =>
  span(pose, 'leftUpperLeg', 'leftLowerLeg').length() + span(pose, 'leftLowerLeg', 'leftFoot').length();

/** Some BVH files have a rest pose that is no pose; their first frame stands in. @param {Pose} pose */
export const upright = (pose) =>
  SIDES.every((side) => span(pose, `${side}Foot`, `${side}UpperArm`).normalize().y > 0.8);

/** Height of the lower of the two ankles, or toes. @param {Pose} pose */
export const lower = (pose, part = 'Foot') => Math.min(...SIDES.map((side) => pose[side + part].y));

/** That height when planted, in a clip whose rest pose shows no floor. @param {Pose[]} poses */
export const planted = (poses, part = 'Foot') =>
  poses.map((pose) => lower(pose, part)).sort((a, b) => a - b)[Math.floor(poses.length / 20)];

/**
 * How to turn and scale the source to match the target, and by how much each of the target's
 * bones must turn, in world space, to point as the turned source's does.
 * @param {Pose} source
 * @param {Pose} target
 * @param {boolean} flatFeet the source stands on its soles, so the target's stay as they are
 */
export function fit(source, target, flatFeet) {
  const [from, to] = [source, target].map((pose) => span(pose, 'rightUpperLeg', 'leftUpperLeg'));
  const heading = Math.atan2(to.x, to.z) - Math.atan2(from.x, from.z);
  const yaw = (Math.round(heading / (Math.PI / 2)) * Math.PI) / 2;
  const body = new Quaternion().setFromAxisAngle(UP, yaw - heading);
  /** @type {Record<string, Quaternion>} */
  const turns = Object.fromEntries(Object.keys(target).map((role) => [role, body]));
  /** @param {string[]} roles @param {Quaternion} turn */
  const aim = (roles, turn) =>
    roles
      .filter((role) => role in target)
      .forEach((role, i, chain) => {
        if (chain[i + 1]) {
          const have = span(target, role, chain[i + 1])
            .normalize()
            .applyQuaternion(turn);
          const want = span(source, role, chain[i + 1])
            .normalize()
            .applyAxisAngle(UP, yaw);
          turn = new Quaternion().setFromUnitVectors(have, want).multiply(turn);
        }
        turns[role] = turn;
      });
  for (const side of SIDES) {
    aim(
      ['UpperArm', 'LowerArm', 'Hand', 'MiddleProximal'].map((part) => side + part),
      body,
    );
    for (const finger of FINGERS)
      aim(
        KNUCKLES.map((part) => side + finger + part),
        turns[`${side}Hand`],
      );
    aim(
      ['UpperLeg', 'LowerLeg', 'Foot'].map((part) => side + part),
      body,
    );
    turns[`${side}Toes`] = turns[`${side}Foot`] = flatFeet ? body : turns[`${side}Foot`];
  }
  return { yaw, scale: leg(target) / leg(source), turns };
}

/** Height of the hips over the ankles when the legs hang straight. @param {Pose} pose */
export const stature = (pose) => leg(pose) + span(pose, 'leftUpperLeg', 'hips').y;

/**
 * Runs `work` once and then `repeat` more times; gives its last result and the best time.
 * @template T
 * @param {() => T | Promise<T>} work
 * @returns {Promise<[T, number]>}
 */
export async function timed(work, repeat = 0) {
  let start = performance.now();
  let result = await work();
  let best = performance.now() - start;
  for (let i = 0; i < repeat; i++) {
    start = performance.now();
    result = await work();
    best = Math.min(best, performance.now() - start);
  }
  return [result, +(best / 1000).toFixed(5)];
}

/** @param {string} peer @param {string} npmName @param {Record<string, number>} figures */
export function report(peer, npmName, figures) {
  const { version } = json(new URL(`node_modules/${npmName}/package.json`, import.meta.url));
  console.log(JSON.stringify({ peer, version, ...figures }));
}
