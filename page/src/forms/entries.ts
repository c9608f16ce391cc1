// Adds to and removes from lists and tables an entry at a time, so that the others keep their comments.
import { insert, type Json, set } from "../edits/actions";
import { apply } from "../edits/store";
import { asList, asTable } from "./json";
import { change, effective, entryOf, type Slot } from "./slot";

export function append(list: Slot, item: Json): void {
  const { path, keys, first = [] } = entryOf(list, asList(effective(list)).length);
  void apply([...first, insert(path, keys, item)], `Add to ${list.keys.at(-1)}`);
}

/** The last entry takes its key with it: no `chains` means all of them, and an empty list none. */
export function removeEntry(whole: Slot, key: string | number, required = false): void {
  // A second click could hit the entry that has just moved up.
  if (whole.pending) return;
  const count = (value?: Json) =>
    Object.keys(typeof key === "number" ? asList(value) : asTable(value)).length;
  if (count(whole.value) === 1 && count(whole.fallback) === 0 && !required) return change(whole, undefined);
  const { path, keys, first = [] } = entryOf(whole, key);
  void apply([...first, set(path, keys, undefined)], `Remove from ${whole.keys.at(-1)}`);
}
