// A temporary workspace, and the real daemon on it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

import { expect } from "@playwright/test";

const repository = process.env.RIGCAST_REPOSITORY ?? fileURLToPath(new URL("../../..", import.meta.url));
const binary = process.env.RIGCAST ?? join(repository, "target/debug/rigcast");

export const hasCorpus = process.env.RIGCAST_CORPUS !== undefined;
export const inCorpus = (file) => join(process.env.RIGCAST_CORPUS, file);

export class Workspace {
  root = fs.mkdtempSync(join(tmpdir(), "rigcast-page-"));
  #daemon;
  log = "";

  path(file) {
    return join(this.root, file);
  }

  exists(file) {
    return fs.existsSync(this.path(file));
  }

  list(folder) {
    return fs.readdirSync(this.path(folder)).map((name) => `${folder}/${name}`);
  }

  read(file) {
    return fs.readFileSync(this.path(file), "utf8");
  }

  write(file, content) {
    fs.mkdirSync(dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), content);
  }

  delete(file) {
    fs.rmSync(this.path(file));
  }

  /** Changes a file as a text editor would. */
  replace(file, old, replacement) {
    const text = this.read(file);
    expect(text).toContain(old);
    this.write(
      file,
      text.replace(old, () => replacement),
    );
  }

  run(...args) {
    return execFileSync(binary, ["-C", this.root, ...args], { encoding: "utf8", stdio: "pipe" });
  }

  /** The repository's own workspace, with only the named clips, so that it builds quickly. */
  copySample(clips) {
    const clipFiles = clips.flatMap((clip) => [`assets/clips/${clip}.glb`, `configs/clips/${clip}.toml`]);
    const rest = [
      "rigcast.toml",
      "rigs",
      "assets/characters",
      "configs/exports",
      "configs/maps",
      "configs/stacks",
    ];
    for (const path of [...rest, ...clipFiles].filter((path) => fs.existsSync(join(repository, path)))) {
      fs.cpSync(join(repository, path), this.path(path), { recursive: true });
    }
  }

  /** A workspace of real files: a captured run, on characters of the corpus. */
  initReal(...characters) {
    const targets = characters.map((name) => inCorpus(`characters/${name}`));
    this.run("init", ".", "--source", inCorpus("motion/cmu_09_11_run.fbx"), "--target", ...targets);
  }

  /** Returns the page's address. */
  async start() {
    const daemon = spawn(binary, ["-C", this.root, "watch"], { stdio: ["ignore", "ignore", "pipe"] });
    daemon.stderr.on("data", (text) => (this.log += text));
    this.#daemon = daemon;
    const announced = () =>
      this.exists(".rigcast/daemon.json") && JSON.parse(this.read(".rigcast/daemon.json"));
    await expect.poll(() => daemon.exitCode !== null || announced().pid === daemon.pid).toBe(true);
    expect(daemon.exitCode, this.log).toBeNull();
    return announced().page;
  }

  async stop(signal = "SIGTERM") {
    if (this.#daemon?.kill(signal)) await once(this.#daemon, "exit");
    this.#daemon = undefined;
  }

  async remove() {
    await this.stop("SIGKILL");
    fs.rmSync(this.root, { recursive: true });
  }
}

/** The lines that only one of two texts has, marked as a diff marks them. */
export function changedLines(before, after) {
  const [old, current] = [before.split("\n"), after.split("\n")];
  return [
    ...old.filter((line) => !current.includes(line)).map((line) => `-${line}`),
    ...current.filter((line) => !old.includes(line)).map((line) => `+${line}`),
  ];
}
