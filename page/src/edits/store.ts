// Turns actions into unsaved texts, and saves them. The daemon does all reading and writing of TOML.
import { batch, computed, effect, signal, untracked } from "@preact/signals";

import { client, messageOf } from "../client";
import type { DraftEditsResponse } from "../gen/rigcast/v1/edit_pb";
import { patiently } from "../state/connection";
import { notify } from "../state/notices";
import { fileChange } from "../state/workspace";
import type { Action } from "./actions";
import { adopt, merge, read, rebased, recheck, write } from "./disk";
import { nextStep, take, travel, type Way } from "./history";
import { bases, conflicts, currentText, linkedTo, REMOVED, unsaved } from "./texts";

const waiting = signal(0);
/** An edit or a save is on its way. */
export const busy = computed(() => waiting.value > 0);

let last: Promise<unknown> = Promise.resolve();

/** Runs a task once those before it are done and the daemon is there, and tells the user if it fails. */
function inTurn<Result>(task: () => Result | Promise<Result>): Promise<Result | undefined> {
  waiting.value = waiting.peek() + 1;
  const result = last
    .then(() => patiently(task))
    .catch((error: unknown) => void notify(messageOf(error), "error"))
    .finally(() => (waiting.value -= 1));
  last = result;
  return result;
}

interface Options {
  label: string;
  gesture?: object;
  isImmediate?: boolean;
}

async function draft(actions: Action[], options: Options): Promise<DraftEditsResponse> {
  const reply = await client.draftEdits({ actions, unsaved: options.isImmediate ? {} : unsaved.peek() });
  for (const { path, version } of reply.drafts) {
    if (version === undefined || version === bases.get(path)?.version) continue;
    const onDisk = await read(path);
    if (onDisk.version !== version) return draft(actions, options);
    adopt(path, onDisk);
  }
  if (reply.drafts.length > 0) {
    const before = Object.fromEntries(reply.drafts.map(({ path }) => [path, currentText(path)]));
    const after = Object.fromEntries(reply.drafts.map(({ path, text }) => [path, text]));
    take({ ...options, before, after });
  }
  return reply;
}

/** As a function, they are worked out once all earlier edits are done. */
type Actions = Action[] | (() => Action[]);

export interface Queued extends Options {
  actions: Actions;
}

/** The edits that the daemon has yet to make, oldest first. */
export const queued = signal<readonly Queued[]>([]);

/**
 * Makes one step that can be undone. If the daemon refuses, the user is told and the result is unset.
 * Calls that share a `gesture` are one drag: each must state the whole change, since some are skipped.
 */
export function apply(
  actions: Actions,
  label: string,
  gesture?: object,
): Promise<DraftEditsResponse | undefined> {
  const edit = { actions, label, gesture };
  queued.value = [...queued.peek().filter((other) => !gesture || other.gesture !== gesture), edit];
  let worked: Action[] | undefined;
  return inTurn(() => {
    if (worked === undefined && !queued.peek().includes(edit)) return undefined;
    worked ??= typeof actions === "function" ? actions() : actions;
    return draft(worked, { label, gesture });
  }).finally(() => (queued.value = queued.peek().filter((other) => other !== edit)));
}

/** Writes at once, apart from the unsaved edits, as for accepting a clip. Resolves to whether it did. */
export async function applyAndSave(actions: Action[], label: string): Promise<boolean> {
  const reply = await inTurn(() => draft(actions, { label, isImmediate: true }));
  return reply !== undefined && (await inTurn(() => write(reply.drafts.map(({ path }) => path)))) === true;
}

/** Resolves to whether all is saved. One step can span files, so a conflict in any holds back all. */
export function save(): Promise<boolean | undefined> {
  return inTurn(() => write(Object.keys(unsaved.peek())));
}

/** A file may have been changed elsewhere since the step, so only the step's own keys go back. */
async function go(way: Way): Promise<void> {
  const next = nextStep(way);
  if (next === undefined) return;
  const texts: Record<string, string> = {};
  for (const [path, ours] of Object.entries(next.to)) {
    await recheck(path);
    const { text, clashes } = await merge(path, {
      base: next.from[path] ?? REMOVED,
      ours,
      theirs: currentText(path),
    });
    if (clashes) notify(`Part of that step was changed elsewhere since, in ${path}, and stays as it is.`);
    texts[path] = text;
  }
  travel(way, texts);
  const paths = Object.keys(texts);
  void inTurn(async () => {
    for (const path of paths) await recheck(path);
    if (next.step.isImmediate) await write(paths);
  });
}

export const undo = () => void inTurn(() => go("back"));
export const redo = () => void inTurn(() => go("forward"));

/** Drops a document's unsaved edits, with those of the files that were changed along with it, as one step. */
export function discard(path: string): void {
  void inTurn(async () => {
    const [before, after]: [Record<string, string>, Record<string, string>] = [{}, {}];
    for (const own of linkedTo(path)) {
      const theirs = conflicts.peek()[own];
      if (theirs) adopt(own, theirs, (await rebased(own, theirs.text, true)).text);
      [before[own], after[own]] = [currentText(own), bases.get(own)?.text ?? REMOVED];
    }
    take({ label: `Discard edits of ${path}`, before, after });
  });
}

/** Settles the keys that clash. All other changes of both sides are kept, and undoing it gives the other choice. */
export function resolve(path: string, oursWins: boolean): void {
  void inTurn(async () => {
    const theirs = conflicts.peek()[path];
    if (theirs === undefined) return;
    const [other, chosen] = [
      await rebased(path, theirs.text, !oursWins),
      await rebased(path, theirs.text, oursWins),
    ];
    batch(() => {
      adopt(path, theirs, chosen.text);
      const label = `Keep ${oursWins ? "mine" : "theirs"} in ${path}`;
      take({ label, before: { [path]: other.text }, after: { [path]: chosen.text } });
    });
  });
}

export function guardEdits(): void {
  effect(() => {
    const { paths, incomplete } = fileChange.value;
    for (const path of bases.keys()) {
      if (incomplete || paths.includes(path)) untracked(() => void inTurn(() => recheck(path)));
    }
  });
  addEventListener("beforeunload", (event) => {
    if (Object.keys(unsaved.peek()).length + queued.peek().length > 0) event.preventDefault();
  });
}
