// Plays a glTF clip in three.js, has a character follow it, and prints where its feet are. A page does the same, with
// `fetch` for `readFile` and a renderer for the printing.
//
//   node example.js SETUP_FILE CLIP.glb CHARACTER.glb
import console from "node:console";
import { readFile } from "node:fs/promises";
import { argv } from "node:process";

import { AnimationMixer, PropertyBinding, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

import { Retargeter, Runtime } from "./index.js";
import { Follower } from "./three.js";

const load = async (/** @type {string} */ file) =>
  new GLTFLoader().parseAsync(new Uint8Array(await readFile(file)).buffer, "");

const runtime = await Runtime.load(
  new Uint8Array(await readFile(new URL("rigcast_runtime.wasm", import.meta.url))),
);
const retargeter = new Retargeter(runtime, await readFile(argv[2]));
const [source, target] = [await load(argv[3]), await load(argv[4])];
const follower = new Follower(retargeter, source.scene, target.scene);
const mixer = new AnimationMixer(source.scene);
mixer.clipAction(source.animations[0]).play();

const feet = retargeter.feet.map((foot) =>
  PropertyBinding.sanitizeNodeName(retargeter.targetJoints[foot].name),
);
for (let frame = 1; frame <= 30; frame++) {
  mixer.update(1 / 30);
  follower.update(1 / 30);
  const place = (/** @type {string} */ foot) =>
    target.scene.getObjectByName(foot)?.getWorldPosition(new Vector3()).toArray();
  console.log(
    `frame ${frame}:`,
    feet
      .map(
        (foot) =>
          `${foot} ${place(foot)
            ?.map((part) => part.toFixed(3))
            .join(" ")}`,
      )
      .join(", "),
  );
}
