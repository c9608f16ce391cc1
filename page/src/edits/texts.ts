// The texts that this tab has changed, and the files that they were changed from.
import { batch, signal } from "@preact/signals";

import type { Clash } from "../gen/rigcast/v1/edit_pb";

/** A document as it is on disk. One that does not exist has an empty version, and `REMOVED` for its text. */
export interface OnDisk {
  text: string;
  version: string;
}

/** The text that stands for a document that is removed, or is not there. */
export const REMOVED = "\0";

export type Texts = Readonly<Record<string, string>>;

/** By path. Send it with every call that takes `unsaved`. */
export const unsaved = signal<Texts>({});

/** A file as it now is, with the keys that were changed both there and here. */
export interface Conflict extends OnDisk {
  /** None, where it was removed or is not TOML. */
  clashes: readonly Clash[];
}

/** Files whose unsaved edits clash with changes made elsewhere. They cannot be saved. */
export const conflicts = signal<Readonly<Record<string, Conflict>>>({});
/** What each edited document was when last read or saved. */
export const bases = new Map<string, OnDisk>();

export function without<Value>(record: Readonly<Record<string, Value>>, key: string): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).filter(([other]) => other !== key));
}

export function currentText(path: string): string {
  return unsaved.peek()[path] ?? bases.get(path)?.text ?? REMOVED;
}

/** Groups of unsaved files that one action changed, and that make no sense apart. */
export const links = signal<readonly (readonly string[])[]>([]);

/** Makes these the current texts, as one action. One that is back to its base is no longer an edit. */
export function putTexts(texts: Texts): void {
  batch(() => {
    for (const [path, text] of Object.entries(texts)) {
      const isEdit = text !== bases.get(path)?.text;
      unsaved.value = isEdit ? { ...unsaved.peek(), [path]: text } : without(unsaved.peek(), path);
    }
    const touched = Object.keys(texts).flatMap(linkedTo);
    const others = links.peek().filter((group) => !group.some((path) => touched.includes(path)));
    links.value = [...others, [...new Set(touched)]]
      .map((group) => group.filter((path) => path in unsaved.peek()))
      .filter((group) => group.length > 1);
  });
}

/** A file, and those that were changed along with it. */
export function linkedTo(path: string): readonly string[] {
  return links.peek().find((group) => group.includes(path)) ?? [path];
}
