// Actions that change one value of a document.
import type { MessageInitShape } from "@bufbuild/protobuf";

import type { ActionSchema, PatchSchema } from "../gen/rigcast/v1/edit_pb";

export type Action = MessageInitShape<typeof ActionSchema>;

export type Json = string | number | boolean | Json[] | Table;
export interface Table {
  [key: string]: Json | undefined;
}

/** The way to a value: keys of tables, and indices of lists. */
export type Keys = readonly (string | number)[];

function patch(path: string, keys: Keys, change: MessageInitShape<typeof PatchSchema>["change"]): Action {
  return { action: { case: "patch", value: { path, keys: keys.map(String), change } } };
}

/** With no value, removes the key. */
export function set(path: string, keys: Keys, value: Json | undefined): Action {
  if (value === undefined) return patch(path, keys, { case: "remove", value: true });
  return patch(path, keys, { case: "set", value: JSON.stringify(value) });
}

export function insert(path: string, keys: Keys, value: Json): Action {
  return patch(path, keys, { case: "insert", value: JSON.stringify(value) });
}

/** `to` is a place in the document as it is once the item has been taken out. */
export function move(path: string, from: Keys, to: Keys): Action {
  return patch(path, from, { case: "move", value: { keys: to.map(String) } });
}

export function rename(path: string, keys: Keys, name: string): Action {
  return patch(path, keys, { case: "rename", value: name });
}
