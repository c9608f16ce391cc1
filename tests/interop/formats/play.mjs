// node play.mjs MODEL CLIP TIME...: plays CLIP's first animation on MODEL in three.js, and prints
// what it sees at each time as JSON. A VRMA is played through three-vrm.
import { readFile } from "node:fs/promises";
import { argv, stdout } from "node:process";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import { VRMAnimationLoaderPlugin, createVRMAnimationClip } from "@pixiv/three-vrm-animation";
import { AnimationMixer, Bone, LoopOnce, Mesh, Texture, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

/** @param {string} file */
async function load(file) {
  const loader = new GLTFLoader();
  // Node cannot decode images, and joints need none.
  loader.register(() => ({ name: "blank_textures", loadTexture: async () => new Texture() }));
  loader.register((parser) => new VRMLoaderPlugin(parser));
  loader.register((parser) => new VRMAnimationLoaderPlugin(parser));
  return loader.parseAsync(new Uint8Array(await readFile(file)).buffer, "");
}

const [modelFile, clipFile, ...times] = argv.slice(2);
const [model, motion] = [await load(modelFile), await load(clipFile)];
/** @type {import("@pixiv/three-vrm").VRM | undefined} */
const vrm = motion.userData.vrmAnimations && model.userData.vrm;
// three-vrm binds tracks by name, which fails on a model whose nodes have none.
for (const [role, bone] of Object.entries(vrm?.humanoid.normalizedHumanBones ?? {})) {
  bone.node.name = `Normalized_${role}`;
}
const mixer = new AnimationMixer(model.scene);
const action = mixer.clipAction(vrm ? createVRMAnimationClip(motion.userData.vrmAnimations[0], vrm) : motion.animations[0]);
action.setLoop(LoopOnce, 1).clampWhenFinished = true;

const frames = times.map((time) => {
  action.reset().play();
  mixer.setTime(Number(time));
  vrm?.humanoid.update();
  vrm?.expressionManager?.update();
  /** @type {{joints: Record<number, number[]>, morphs: Record<number, number[]>}} */
  const seen = { joints: {}, morphs: {} };
  model.scene.traverse((object) => {
    const place = model.parser.associations.get(object);
    if (object instanceof Bone && place?.nodes !== undefined) {
      seen.joints[place.nodes] = object.getWorldPosition(new Vector3()).toArray();
    }
    if (object instanceof Mesh && object.morphTargetInfluences && place?.meshes !== undefined) {
      seen.morphs[place.meshes] = [...object.morphTargetInfluences];
    }
  });
  return seen;
});
let bones = 0;
motion.scene.traverse((object) => (bones += Number(object instanceof Bone)));
stdout.write(JSON.stringify({ frames, bones }));
