// Turns actions into unsaved texts, and saves them. The daemon does all reading and writing of TOML.
import { Code, ConnectError } from "@connectrpc/connect";
import { batch, computed, effect, signal, untracked } from "@preact/signals";

import { client, messageOf } from "../client";
import type { DraftEditsResponse } from "../gen/rigcast/v1/edit_pb";
import { notify } from "../state/notices";
import { fileChange } from "../state/workspace";
import type { Action } from "./actions";
import { forget, take, travel } from "./history";
import { merged } from "./lines";
import { bases, conflicts, currentText, type OnDisk, putTexts, unsaved, without } from "./texts";

const waiting = signal(0);
/** An edit or a save is on its way. */
export const busy = computed(() => waiting.value > 0);
/** Rises with each save, ahead of the daemon's own word of it. */
export const saves = signal(0);

let last: Promise<unknown> = Promise.resolve();

/** Runs a task once those before it are done, and tells the user if it fails. */
function inTurn<Result>(task: () => Result | Promise<Result>): Promise<Result | undefined> {
  waiting.value = waiting.peek() + 1;
  const result = last
    .then(task)
    .catch((error: unknown) => void notify(messageOf(error), "error"))
    .finally(() => (waiting.value -= 1));
  last = result;
  return result;
}

async function read(path: string): Promise<OnDisk> {
  try {
    return await client.getDocument({ path });
  } catch (error) {
    if (ConnectError.from(error).code === Code.NotFound) return { text: "", version: "" };
    throw error;
  }
}

/** Takes up a file as it now is, dropping this tab's edits of it. */
function adopt(path: string, onDisk: OnDisk): void {
  bases.set(path, onDisk);
  batch(() => {
    if (path in unsaved.peek()) putTexts({ [path]: onDisk.text });
    conflicts.value = without(conflicts.peek(), path);
    forget(path);
  });
}

/** Looks whether an edited document has been changed elsewhere. */
async function recheck(path: string): Promise<void> {
  const onDisk = await read(path);
  if (onDisk.version === bases.get(path)?.version) conflicts.value = without(conflicts.peek(), path);
  else if ((unsaved.peek()[path] ?? onDisk.text) === onDisk.text) adopt(path, onDisk);
  else conflicts.value = { ...conflicts.peek(), [path]: onDisk };
}

async function draft(actions: Action[], label: string, gesture?: object): Promise<DraftEditsResponse> {
  const reply = await client.draftEdits({ actions, unsaved: unsaved.peek() });
  for (const { path, version } of reply.drafts) {
    if (version === undefined || version === bases.get(path)?.version) continue;
    const onDisk = await read(path);
    if (onDisk.version !== version) throw new Error(`${path} was changed elsewhere just now. Try again.`);
    adopt(path, onDisk);
  }
  if (reply.drafts.length > 0) {
    const before = Object.fromEntries(reply.drafts.map(({ path }) => [path, currentText(path)]));
    const after = Object.fromEntries(reply.drafts.map(({ path, text }) => [path, text]));
    take({ label, before, after, gesture });
  }
  return reply;
}

/** As a function, they are worked out once all earlier edits are done. */
type Actions = Action[] | (() => Action[]);

/** The newest actions of each drag, which wait their turn in place of older ones. */
const newest = new WeakMap<object, Actions>();

/**
 * Makes one step that can be undone. If the daemon refuses, the user is told and the result is unset.
 * Calls that share a `gesture` are one drag: each must state the whole change, since some are skipped.
 */
export function apply(
  actions: Actions,
  label: string,
  gesture?: object,
): Promise<DraftEditsResponse | undefined> {
  if (gesture) newest.set(gesture, actions);
  return inTurn(() => {
    if (gesture && newest.get(gesture) !== actions) return undefined;
    return draft(typeof actions === "function" ? actions() : actions, label, gesture);
  });
}

/** Writes at once, apart from the unsaved edits and with no undo, as for accepting a clip. */
export function applyAndSave(actions: Action[]): Promise<DraftEditsResponse | undefined> {
  return inTurn(async () => {
    const reply = await client.draftEdits({ actions });
    for (const { path, text, version } of reply.drafts) await client.editDocument({ path, text, version });
    return reply;
  });
}

async function write(path: string, text: string): Promise<void> {
  const base = bases.get(path)?.version ?? "";
  try {
    const { version } = await client.editDocument({ path, text, version: base });
    bases.set(path, { text, version });
  } catch (error) {
    if (ConnectError.from(error).code === Code.Aborted) return recheck(path);
    throw error;
  }
  batch(() => {
    putTexts({ [path]: text });
    saves.value += 1;
    // No call deletes a file, so making one cannot be undone.
    if (base === "") forget(path);
  });
}

/** Resolves to whether all is saved. One step can span files, so a conflict in any holds back all. */
export function save(): Promise<boolean | undefined> {
  return inTurn(async () => {
    for (const path of Object.keys(unsaved.peek())) await recheck(path);
    for (const [path, text] of Object.entries(unsaved.peek())) {
      if (Object.keys(conflicts.peek()).length === 0) await write(path, text);
    }
    return Object.keys(unsaved.peek()).length === 0;
  });
}

/** Undoing all edits of a file ends its conflict. */
async function recheckConflicts(): Promise<void> {
  for (const path of Object.keys(conflicts.peek())) await recheck(path);
}

export function undo(): void {
  void inTurn(() => (travel("back"), recheckConflicts()));
}

export function redo(): void {
  void inTurn(() => (travel("forward"), recheckConflicts()));
}

/** Drops one document's unsaved edits. */
export function discard(path: string): void {
  void inTurn(() => {
    const theirs = conflicts.peek()[path];
    if (theirs) return adopt(path, theirs);
    const [before, after] = [{ [path]: currentText(path) }, { [path]: bases.get(path)?.text ?? "" }];
    take({ label: `Discard edits of ${path}`, before, after });
  });
}

/** A conflicting document with both sets of changes; unset where they meet, or the file is gone. */
export function mergeOf(path: string): string | undefined {
  const theirs = conflicts.value[path];
  return theirs?.version ? merged(bases.get(path)?.text ?? "", currentText(path), theirs.text) : undefined;
}

/** Carries the unsaved edits over to the file as it now is. They stay unsaved. */
export function merge(path: string): void {
  void inTurn(() => {
    const [theirs, text] = [conflicts.peek()[path], mergeOf(path)];
    if (theirs === undefined || text === undefined) return;
    batch(() => {
      adopt(path, theirs);
      take({ label: `Merge ${path}`, before: { [path]: theirs.text }, after: { [path]: text } });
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
    if (Object.keys(unsaved.peek()).length > 0) event.preventDefault();
  });
}
