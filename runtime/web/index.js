// rigcast's runtime in WebAssembly. A pose has ten floats a joint: translation, rotation (x, y, z, w) and scale, in the
// joint's parent's space and in the axes and unit of the skeleton's own file.

export const FLOATS_PER_JOINT = 10;
const POSE_BYTES = 4 * FLOATS_PER_JOINT;
/** A name's address, a parent and a pose. */
const JOINT_BYTES = 8 + POSE_BYTES;
/** By `RigcastStatus`. */
const CODES = [
  "ok",
  "bad_argument",
  "newer_format",
  "damaged",
  "unknown_profile",
  "joint_count",
  "bad_number",
  "wrong_controls",
  "internal",
];

/** @typedef {{ name: string, parent: number, rest: Float32Array }} Joint `parent` is -1 at the top, and comes first. */

export class RigcastError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** The module. Views of its memory go stale when that grows, so none is kept across an allocation. */
export class Runtime {
  /** @param {WebAssembly.Instance} instance */
  constructor({ exports }) {
    this.memory = /** @type {WebAssembly.Memory} */ (exports.memory);
    this.api = /** @type {Record<string, (...values: number[]) => number>} */ (exports);
  }

  /** @param {BufferSource} [bytes] Those of `rigcast_runtime.wasm`, which is otherwise fetched from beside this file. */
  static async load(bytes) {
    bytes ??= await (await fetch(new URL("rigcast_runtime.wasm", import.meta.url))).arrayBuffer();
    return new Runtime((await WebAssembly.instantiate(bytes)).instance);
  }

  /** @param {number} address */
  text(address) {
    const bytes = new Uint8Array(this.memory.buffer, address);
    return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  /** @param {number} status */
  check(status) {
    if (status !== 0) throw new RigcastError(CODES[status], this.text(this.api.rigcast_last_error()));
  }

  /**
   * Calls a function with the address of a copy of some bytes, and returns the words that are there afterwards.
   * @param {Uint8Array} bytes
   * @param {(address: number) => number} call It returns a status.
   */
  withBytes(bytes, call) {
    const address = this.api.rigcast_allocate(bytes.length) >>> 0;
    try {
      new Uint8Array(this.memory.buffer, address).set(bytes);
      this.check(call(address));
      return new Uint32Array(this.memory.buffer, address, bytes.length >> 2).slice(0, 8);
    } finally {
      this.api.rigcast_deallocate(address, bytes.length);
    }
  }
}

/** A set-up, bound. All characters can share one. */
export class Retargeter {
  /**
   * @param {Runtime} runtime
   * @param {Uint8Array} setup The file that `rigcast setup` wrote.
   */
  constructor(runtime, setup) {
    const { api, memory } = runtime;
    this.runtime = runtime;
    // The first four bytes take the handle.
    const padded = new Uint8Array(4 + setup.length);
    padded.set(setup, 4);
    this.handle = runtime.withBytes(padded, (at) => api.rigcast_retargeter_load(at + 4, setup.length, at))[0];
    const lists = runtime.withBytes(new Uint8Array(32), (at) =>
      api.rigcast_retargeter_describe(this.handle, at),
    );
    const joints = (/** @type {number} */ first, /** @type {number} */ length) =>
      Array.from({ length }, (_, index) => {
        const at = first + index * JOINT_BYTES;
        const [name, parent] = new Int32Array(memory.buffer, at, 2);
        return {
          name: runtime.text(name >>> 0),
          parent,
          rest: new Float32Array(memory.buffer, at + 8, FLOATS_PER_JOINT).slice(),
        };
      });
    /** @type {Joint[]} */
    this.sourceJoints = joints(lists[0], lists[1]);
    /** @type {Joint[]} */
    this.targetJoints = joints(lists[2], lists[3]);
    /** The target's joint at the end of each leg. */
    this.feet = [...new Uint32Array(memory.buffer, lists[4], lists[5])];
    this.profiles = [...new Uint32Array(memory.buffer, lists[6], lists[7])].map((name) => runtime.text(name));
  }

  /** Its instances go on working. */
  free() {
    this.runtime.api.rigcast_retargeter_free(this.handle);
    this.handle = 0;
  }
}

/** One character being retargeted. */
export class Instance {
  #runtime;
  #handle;
  /** In the module's memory: the source's pose, the target's, and a ground. */
  #address;
  #bytes;
  /** @type {[Float32Array, Float32Array, Float32Array] | undefined} */
  #views;

  /** @param {Retargeter} retargeter */
  constructor({ runtime, handle, sourceJoints, targetJoints }) {
    this.#runtime = runtime;
    this.#handle = runtime.withBytes(new Uint8Array(4), (at) =>
      runtime.api.rigcast_instance_new(handle, at),
    )[0];
    this.#bytes = (sourceJoints.length + targetJoints.length) * POSE_BYTES + 16;
    this.#address = runtime.api.rigcast_allocate(this.#bytes) >>> 0;
    /** Fill this before each frame. It starts at rest. */
    this.source = Float32Array.from(sourceJoints.flatMap(({ rest }) => [...rest]));
    this.target = Float32Array.from(targetJoints.flatMap(({ rest }) => [...rest]));
  }

  /**
   * Sets `target` from `source`. It allocates nothing.
   * @param {number} seconds Since the last frame.
   */
  retarget(seconds) {
    const [from, to] = this.#inMemory();
    from.set(this.source);
    const status = this.#runtime.api.rigcast_instance_retarget(
      this.#handle,
      from.byteOffset,
      from.length / FLOATS_PER_JOINT,
      seconds,
      to.byteOffset,
      to.length / FLOATS_PER_JOINT,
    );
    this.#runtime.check(status);
    this.target.set(to);
  }

  /** Forgets the frames so far. Call it at a cut or a teleport. */
  reset() {
    this.#runtime.check(this.#runtime.api.rigcast_instance_reset(this.#handle));
  }

  /** @param {number} lod */
  setLod(lod) {
    this.#runtime.check(this.#runtime.api.rigcast_instance_set_lod(this.#handle, lod));
  }

  /** @param {string} [name] With none, the stack as written. */
  setProfile(name) {
    const set = (/** @type {number} */ at) =>
      this.#runtime.api.rigcast_instance_set_profile(this.#handle, name === undefined ? 0 : at);
    this.#runtime.withBytes(new TextEncoder().encode(`${name}\0`), set);
  }

  /**
   * @param {number} foot A place among the retargeter's feet.
   * @param {{ height: number, normal: ArrayLike<number> }} [ground] With none, the level floor.
   */
  setGround(foot, ground) {
    const given = this.#inMemory()[2];
    if (ground) {
      given[0] = ground.height;
      given.set(ground.normal, 1);
    }
    this.#runtime.check(
      this.#runtime.api.rigcast_instance_set_ground(this.#handle, foot, ground ? given.byteOffset : 0),
    );
  }

  free() {
    if (this.#handle === 0) return;
    this.#runtime.api.rigcast_instance_free(this.#handle);
    this.#runtime.api.rigcast_deallocate(this.#address, this.#bytes);
    this.#handle = 0;
  }

  #inMemory() {
    if (this.#handle === 0) throw new RigcastError("bad_argument", "the instance has been freed");
    // A view is emptied when the memory grows.
    if (!this.#views?.[2].length) {
      const all = new Float32Array(this.#runtime.memory.buffer, this.#address, this.#bytes / 4);
      this.#views = [
        all.subarray(0, this.source.length),
        all.subarray(this.source.length, -4),
        all.subarray(-4),
      ];
    }
    return this.#views;
  }
}
