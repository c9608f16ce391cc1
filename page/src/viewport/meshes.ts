// Fetches characters' meshes, and takes them apart so that any number of figures can wear them.
import { Matrix4, Mesh, type MeshPhongMaterial, type Object3D, SkinnedMesh } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

import { client, joinParts } from "../client";
import { matt } from "./materials";

/** A place fixed to a joint, or to the file's world if `joint` is -1. */
export interface Anchor {
  joint: number;
  toJoint: Matrix4;
}

export interface Part {
  /** That of its node, as a rig's `hide` has it. */
  name: string;
  mesh: Mesh;
  material: MeshPhongMaterial;
  anchor: Anchor;
  /** For a skinned mesh, each of its bones, with the matrix from the mesh to that joint. */
  skin: Anchor[];
}

async function fetchParts(version: string, jointCount: number): Promise<Part[]> {
  const bytes = await joinParts(client.fetchMesh({ version }));
  const { scene, parser } = await new GLTFLoader().parseAsync(bytes.buffer, "");
  const nodes = await Promise.all(
    Array.from(
      { length: jointCount },
      (_, joint) => parser.getDependency("node", joint) as Promise<Object3D>,
    ),
  );
  const joints = new Map(nodes.map((node, joint) => [node, joint]));
  scene.updateMatrixWorld();

  const anchorOf = (object: Object3D, toObject: Matrix4): Anchor => {
    const toJoint = toObject.clone();
    let at: Object3D | null = object;
    for (; at !== null && !joints.has(at); at = at.parent) toJoint.premultiply(at.matrix);
    return { joint: (at && joints.get(at)) ?? -1, toJoint };
  };
  const parts: Part[] = [];
  scene.traverse((object) => {
    if (!(object instanceof Mesh)) return;
    const mesh = object as Mesh;
    const skeleton = mesh instanceof SkinnedMesh ? mesh.skeleton : undefined;
    const skin = skeleton?.bones.map((bone, index) =>
      anchorOf(bone, skeleton.boneInverses[index] ?? new Matrix4()),
    );
    const anchor = anchorOf(skin ? scene : mesh, new Matrix4());
    // The loader keeps a node's name as it was written, and hangs the pieces of a mesh below that node.
    const name = String(mesh.userData.name ?? mesh.parent?.userData.name ?? mesh.name);
    parts.push({ name, mesh, material: matt(mesh.material), anchor, skin: skin ?? [] });
  });
  return parts;
}

/** Frees the graphics card's copy. A figure that still wears the parts uploads them again. */
function release(parts: Part[]): void {
  for (const { mesh, material } of parts) {
    mesh.geometry.dispose();
    material.map?.dispose();
    material.dispose();
  }
}

const KEPT = 12;
/** The least lately used first. */
const cache = new Map<string, Promise<Part[]>>();

export function loadParts(version: string, jointCount: number): Promise<Part[]> {
  const parts = cache.get(version) ?? fetchParts(version, jointCount);
  cache.delete(version);
  cache.set(version, parts);
  parts.catch(() => cache.delete(version));
  for (const [old, unused] of [...cache].slice(0, -KEPT)) {
    cache.delete(old);
    unused.then(release, () => undefined);
  }
  return parts;
}
