// For `just bench`: prints the seconds of the best lap over some poses, and the module's size with gzip.
//
//   node bench.js MODULE SETUP_FILE POSES LAPS
import { readFileSync } from "node:fs";
import { argv, stdout } from "node:process";
import { gzipSync } from "node:zlib";

import { Instance, Retargeter, Runtime } from "./index.js";

const [module, setup, numbers] = argv.slice(2, 5).map((file) => new Uint8Array(readFileSync(file)));
const instance = new Instance(new Retargeter(await Runtime.load(module), setup));
const poses = new Float32Array(numbers.buffer);

const laps = Array.from({ length: Number(argv[5]) }, () => {
  const began = performance.now();
  for (let at = 0; at < poses.length; at += instance.source.length) {
    instance.source.set(poses.subarray(at, at + instance.source.length));
    instance.retarget(1 / 30);
  }
  return (performance.now() - began) / 1000;
});
stdout.write(JSON.stringify([Math.min(...laps), gzipSync(module).length]));
