// One place in a document, as a control reads and changes it.
import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";

import { type Action, type Json, type Keys, set } from "../edits/actions";
import { apply } from "../edits/store";
import { asList, asTable, own, same } from "./json";

export interface Slot {
  path: string;
  keys: Keys;
  /** What the document says here. */
  value: Json | undefined;
  /** What holds where it says nothing: a default, or the value that a profile would override. */
  fallback?: Json;
  /** An edit is on its way, so `value` is behind. */
  pending: boolean;
  /** What must come before any change here, such as writing out an inherited list. */
  first?: Action[];
  /** What else must change when this does. */
  also?: (value: Json | undefined) => Action[];
}

export function effective({ value, fallback }: Slot): Json | undefined {
  return value ?? fallback;
}

/** A key of a table whose keys are inherited one by one. */
export function keyOf(slot: Slot, key: string, fallback?: Json): Slot {
  const { path, pending, first } = slot;
  const inherited = own(asTable(slot.fallback), key) ?? fallback;
  return {
    path,
    pending,
    first,
    keys: [...slot.keys, key],
    value: own(asTable(slot.value), key),
    fallback: inherited,
  };
}

/** An entry of a list or table that is inherited as a whole. */
export function entryOf(slot: Slot, key: string | number): Slot {
  const whole = effective(slot);
  const inList = typeof key === "number";
  const written = inList ? asList(whole) : asTable(whole);
  const mustWrite = written !== slot.value && Object.keys(written).length > 0;
  return {
    path: slot.path,
    pending: slot.pending,
    keys: [...slot.keys, key],
    value: inList ? asList(whole)[key] : own(asTable(whole), key),
    first: [...(slot.first ?? []), ...(mustWrite ? [set(slot.path, slot.keys, written)] : [])],
  };
}

/** The keys that this tab has added. One that goes back to its fallback is taken out, and leaves no diff. */
const added = new Set<string>();

/** With no value, removes the key. */
export function change(slot: Slot, value: Json | undefined, gesture?: object): void {
  const id = JSON.stringify([slot.path, slot.keys]);
  if (slot.value === undefined) added.add(id);
  const written = added.has(id) && same(value, slot.fallback) ? undefined : value;
  const actions = [
    ...(slot.first ?? []),
    set(slot.path, slot.keys, written),
    ...(slot.also?.(written) ?? []),
  ];
  const name = slot.keys.findLast((key) => typeof key === "string");
  void apply(actions, `${value === undefined ? "Remove" : "Change"} ${name}`, gesture);
}

/** The value to show, which is the one just given until the document has caught up, and its setter. */
export function useSlot(slot: Slot): [Json | undefined, (value: Json | undefined, gesture?: object) => void] {
  const given = useSignal<{ value: Json | undefined } | undefined>(undefined);
  useLayoutEffect(() => {
    if (!slot.pending) given.value = undefined;
  }, [slot.pending]);
  const give = (value: Json | undefined, gesture?: object) => {
    given.value = { value };
    change(slot, value, gesture);
  };
  return [(given.value ?? slot).value ?? slot.fallback, give];
}
