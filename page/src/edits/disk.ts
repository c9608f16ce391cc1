// Keeps the unsaved texts in step with the files on disk.
import { Code, ConnectError } from "@connectrpc/connect";
import { batch, signal } from "@preact/signals";

import { client } from "../client";
import type { Clash } from "../gen/rigcast/v1/edit_pb";
import { notify } from "../state/notices";
import { bases, conflicts, type OnDisk, putTexts, REMOVED, unsaved, without } from "./texts";

/** Rises with each save, ahead of the daemon's own word of it. */
export const saves = signal(0);

const hasCode = (error: unknown, code: Code) => ConnectError.from(error).code === code;

export async function read(path: string): Promise<OnDisk> {
  try {
    const { text, version } = await client.getDocument({ path });
    return { text, version };
  } catch (error) {
    if (hasCode(error, Code.NotFound)) return { text: REMOVED, version: "" };
    throw error;
  }
}

/** Takes up a file as it now is, with `text` as this tab's. */
export function adopt(path: string, { text, version }: OnDisk, own = text): void {
  bases.set(path, { text, version });
  batch(() => {
    putTexts({ [path]: own });
    conflicts.value = without(conflicts.peek(), path);
  });
}

export interface Merged {
  text: string;
  /** Unset where the two went together. Empty where one side removed the file, or it is not TOML. */
  clashes?: readonly Clash[];
}

/** Our changes to `base`, made on their text. Where the two clash, theirs stands unless `oursWins`. */
export async function merge(
  path: string,
  texts: Record<"base" | "ours" | "theirs", string>,
  oursWins = false,
): Promise<Merged> {
  const { base, ours, theirs } = texts;
  if (theirs === base || theirs === ours) return { text: ours };
  if (ours === base) return { text: theirs };
  const whole = { text: oursWins ? ours : theirs, clashes: [] };
  if (ours === REMOVED || theirs === REMOVED) return whole;
  try {
    const { text, clashes } = await client.mergeDocument({
      path,
      base: base === REMOVED ? "" : base,
      ours,
      theirs,
      oursWins,
    });
    return { text, clashes: clashes.length > 0 ? clashes : undefined };
  } catch (error) {
    if (hasCode(error, Code.FailedPrecondition)) return whole;
    throw error;
  }
}

/** The unsaved edits of a file, made on the text that it has come to have. */
export function rebased(path: string, theirs: string, oursWins = false): Promise<Merged> {
  const base = bases.get(path)?.text ?? REMOVED;
  return merge(path, { base, ours: unsaved.peek()[path] ?? base, theirs }, oursWins);
}

/** Looks whether a document has been changed elsewhere, and carries its edits over if they touch other keys. */
export async function recheck(path: string): Promise<void> {
  const onDisk = await read(path);
  if (onDisk.version === bases.get(path)?.version)
    return void (conflicts.value = without(conflicts.peek(), path));
  const { text, clashes } = await rebased(path, onDisk.text);
  if (clashes) return void (conflicts.value = { ...conflicts.peek(), [path]: { ...onDisk, clashes } });
  if (text !== onDisk.text)
    notify(`${path} was changed elsewhere. Your unsaved edits are kept on top of that.`);
  adopt(path, onDisk, text);
}

/** Saves all of these or, where any is in conflict, none. Resolves to whether it did. */
export async function write(paths: readonly string[]): Promise<boolean> {
  for (const path of paths) await recheck(path);
  if (paths.some((path) => path in conflicts.peek())) return false;
  const edits = Object.entries(unsaved.peek())
    .filter(([path]) => paths.includes(path))
    .map(([path, text]) => ({ path, text, version: bases.get(path)?.version ?? "" }));
  if (edits.length === 0) return true;
  try {
    const { versions } = await client.editDocuments({ edits });
    batch(() => {
      edits.forEach(({ path, text }, index) => adopt(path, { text, version: versions[index] ?? "" }));
      saves.value += 1;
    });
    return true;
  } catch (error) {
    if (hasCode(error, Code.Aborted)) return write(paths);
    throw error;
  }
}
