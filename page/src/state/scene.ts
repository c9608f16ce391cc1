// The solved clip on show. It is solved again whenever a file, an unsaved text or an option changes.
import { create, equals, fromBinary, type MessageInitShape } from "@bufbuild/protobuf";
import { batch, computed, effect, type ReadonlySignal, signal, untracked } from "@preact/signals";

import { client, isUnreachable, joinParts, messageOf } from "../client";
import {
  type Character,
  JointTrackSchema,
  type PreviewSceneRequestSchema,
  type Scene,
  SceneSchema,
} from "../gen/rigcast/v1/scene_pb";
import { type Diagnostic, Severity } from "../gen/rigcast/v1/types_pb";
import { connection } from "./connection";
import { ignoreRootLock, lod, profile, sourceMesh, stack, targetMesh } from "./options";
import { selectedJob, type Side, subject } from "./selection";
import { fileChange } from "./workspace";

type Request = MessageInitShape<typeof PreviewSceneRequestSchema>;

/** The subject's last good result. It stays while a document is broken. */
export const scene = signal<Scene | undefined>(undefined);
/** The result before that. */
export const previous = signal<Scene | undefined>(undefined);
/** What the latest solve said, whether or not it failed. */
export const log = signal<readonly Diagnostic[]>([]);
export const failed = signal(false);
export const solving = signal(false);
/** The target at rest, where there is no result to show: a broken rig is fixed by picking its joints. */
const standIn = signal<Character | undefined>(undefined);

export const characters = computed<Record<Side, Character | undefined>>(() => ({
  source: scene.value?.source,
  target: scene.value?.target ?? standIn.value,
}));

/** The target rig's name, known even before a solve. */
export const targetRig = computed(() =>
  subject.value?.kind === "builtIn" ? subject.value.rig : (selectedJob.value?.target ?? ""),
);

/** A result that stood for less than this was a step of a drag, and makes no ghost. */
const SETTLED_MS = 800;
let shownAt = 0;

function sameMotion(one: Scene, other: Scene): boolean {
  const [ours, theirs] = [one.target?.tracks ?? [], other.target?.tracks ?? []];
  return (
    ours.length === theirs.length &&
    ours.every((track, index) => theirs[index] && equals(JointTrackSchema, track, theirs[index]))
  );
}

function show(result: Scene, atRest: Character | undefined): void {
  log.value = result.diagnostics;
  failed.value = result.failed;
  standIn.value = atRest;
  if (result.failed) return;
  const before = scene.value;
  if (before !== undefined && !sameMotion(before, result)) {
    if (previous.value === undefined || performance.now() - shownAt > SETTLED_MS) previous.value = before;
    shownAt = performance.now();
  }
  scene.value = result;
}

async function solve(request: Request, signal: AbortSignal): Promise<void> {
  let result: Scene;
  try {
    result = fromBinary(SceneSchema, await joinParts(client.previewScene(request, { signal })));
  } catch (error) {
    if (isUnreachable(error)) return;
    const diagnostics = [{ severity: Severity.ERROR, message: messageOf(error) }];
    result = create(SceneSchema, { failed: true, diagnostics });
  }
  // Why the rig cannot be shown either is in the result's diagnostics already.
  const rig =
    result.failed && scene.peek() === undefined
      ? await client
          .describeRig({ rig: targetRig.peek(), unsaved: request.unsaved }, { signal })
          .catch(() => undefined)
      : undefined;
  if (!signal.aborted) batch(() => show(result, rig?.character));
}

/** Solves one request at a time and skips to the newest, so that a drag never builds a queue. */
class Solver {
  private readonly stop = new AbortController();
  private waiting: Request | undefined;
  private busy = false;

  async ask(request: Request): Promise<void> {
    this.waiting = request;
    if (this.busy) return;
    this.busy = solving.value = true;
    while (this.waiting !== undefined) {
      const next = this.waiting;
      this.waiting = undefined;
      await solve(next, this.stop.signal);
      if (this.stop.signal.aborted) return;
    }
    this.busy = solving.value = false;
  }

  end(): void {
    this.stop.abort();
    solving.value = false;
  }
}

const motion = computed<Request["motion"]>(() => {
  const now = subject.value;
  if (now === undefined) return undefined;
  return now.kind === "job"
    ? { case: "job", value: { output: now.output, clip: now.clip } }
    : { case: "builtIn", value: { name: now.motion, target: now.rig } };
});

export function followScene(unsaved: ReadonlySignal<Record<string, string>>): void {
  const subjectKey = computed(() => JSON.stringify(motion.value));
  effect(() => {
    void subjectKey.value;
    scene.value = previous.value = standIn.value = undefined;
    log.value = [];
    failed.value = false;
  });
  effect(() => {
    if (subjectKey.value === undefined || connection.value !== "live") return;
    const solver = new Solver();
    const stopAsking = effect(() => {
      void fileChange.value;
      const request: Request = {
        motion: motion.peek(),
        unsaved: unsaved.value,
        stack: stack.value,
        lod: lod.value,
        profile: profile.value,
        sourceMesh: sourceMesh.value,
        targetMesh: targetMesh.value,
        ignoreRootLock: ignoreRootLock.value,
        debugShapes: true,
      };
      untracked(() => void solver.ask(request));
    });
    return () => {
      stopAsking();
      solver.end();
    };
  });
}
