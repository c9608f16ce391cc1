// The texts that this tab has changed, and the files that they were changed from.
import { batch, signal } from "@preact/signals";

/** A document as it is on disk. One that does not exist has an empty version. */
export interface OnDisk {
  text: string;
  version: string;
}

export type Texts = Readonly<Record<string, string>>;

/** By path. Send it with every call that takes `unsaved`. */
export const unsaved = signal<Texts>({});
/** Files that were changed elsewhere while they had unsaved edits, as they now are. They cannot be saved. */
export const conflicts = signal<Readonly<Record<string, OnDisk>>>({});
/** What each edited document was when last read or saved. */
export const bases = new Map<string, OnDisk>();

export function without<Value>(record: Readonly<Record<string, Value>>, key: string): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).filter(([other]) => other !== key));
}

export function currentText(path: string): string {
  return unsaved.peek()[path] ?? bases.get(path)?.text ?? "";
}

/** Makes these the current texts. One that is back to its base is no longer an edit. */
export function putTexts(texts: Texts): void {
  batch(() => {
    for (const [path, text] of Object.entries(texts)) {
      const isEdit = text !== bases.get(path)?.text;
      unsaved.value = isEdit ? { ...unsaved.peek(), [path]: text } : without(unsaved.peek(), path);
    }
  });
}
