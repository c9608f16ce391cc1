// Adding, moving and removing ops, as actions.
import { type Action, insert, type Json, move, rename, set, type Table } from "../edits/actions";
import { asTable, asText } from "../forms/json";
import type { Slot } from "../forms/slot";
import { isWithin, keysOf, type Op, opAt, type Place, profileOf, SUB_STACK } from "./ops";

export interface Stack {
  name: string;
  path: string;
  /** The profiles that are in force, in order. */
  profiles: readonly string[];
  table: Table;
  ops: readonly Op[];
}

export interface Rearrangement {
  label: string;
  actions: Action[];
  /** The op to choose afterwards. */
  chosen: Place;
}

/** What is to be done, given the stack and the chosen op as they are by then. */
export type Command = (
  stack: Stack,
  chosen: Op | undefined,
  slotOf: (op: Op) => Slot,
) => Rearrangement | undefined;

/** The place that is `by` further along in the same list. */
export function beside(place: Place, by: number): Place {
  return place.with(-1, (place.at(-1) ?? 0) + by);
}

/** `gap` is the place to go before, in the stack as it now is. */
export function moveOp({ path }: Stack, op: Op, gap: Place): Rearrangement | undefined {
  const depth = op.place.length - 1;
  const isLater = isWithin(gap, op.place.slice(0, -1)) && (gap[depth] ?? -1) > (op.place[depth] ?? 0);
  const to = isLater ? gap.with(depth, (gap[depth] ?? 0) - 1) : gap;
  if (isWithin(gap, op.place) || to.join() === op.place.join()) return undefined;
  return { label: `Move ${op.name}`, actions: [move(path, keysOf(op.place), keysOf(to))], chosen: to };
}

/** Moves an op by one row, which may take it into a sub-stack or out of one. */
export function nudgeOp(stack: Stack, op: Op, by: 1 | -1): Rearrangement | undefined {
  const outer = op.place.slice(0, -1);
  const neighbour = opAt(stack.ops, beside(op.place, by));
  if (neighbour === undefined)
    return outer.length > 0 ? moveOp(stack, op, beside(outer, by > 0 ? 1 : 0)) : undefined;
  if (neighbour.type !== SUB_STACK) return moveOp(stack, op, beside(neighbour.place, by > 0 ? 1 : 0));
  const inner = stack.ops.filter(({ place }) => place.slice(0, -1).join() === neighbour.place.join());
  return moveOp(stack, op, [...neighbour.place, by > 0 ? 0 : inner.length]);
}

function freeName(ops: readonly Op[], type: string): string {
  for (let number = 1; ; number++) {
    const name = number === 1 ? type : `${type}_${number}`;
    if (!ops.some((op) => op.name === name)) return name;
  }
}

/**
 * The schema lists the `types` in an order that works, so an op goes before the first that comes later
 * there. A sub-stack goes around the `chosen` op.
 */
export function addOp(
  { path, ops }: Stack,
  type: string,
  types: readonly string[],
  chosen?: Op,
): Rearrangement {
  const [name, label] = [freeName(ops, type), `Add ${type}`];
  const table: Table = name === type ? { type } : { type, name };
  if (type === SUB_STACK && chosen) {
    const { place } = chosen;
    const wrap = move(path, keysOf(beside(place, 1)), keysOf([...place, 0]));
    return { label, actions: [insert(path, keysOf(place), table), wrap], chosen: place };
  }
  const later = ops.find((op) => op.type !== SUB_STACK && types.indexOf(op.type) > types.indexOf(type));
  let place = later?.place ?? [ops.filter((op) => op.place.length === 1).length];
  while (place.length > 1 && place.at(-1) === 0) place = place.slice(0, -1);
  return { label, actions: [insert(path, keysOf(place), table)], chosen: place };
}

/** Where profiles override an op of this name. */
function overrideKeys(stack: Table, name: string): string[][] {
  const profiles = Object.keys(asTable(stack.profiles));
  const overriding = profiles.filter((profile) => Object.hasOwn(asTable(profileOf(stack, profile).op), name));
  return overriding.map((profile) => ["profiles", profile, "op", name]);
}

/** Its overrides go too, since a profile may not name an op that is not there. */
export function removeOp({ path, table, ops }: Stack, op: Op): Rearrangement {
  const kept = ops.filter(({ place }) => !isWithin(place, op.place));
  const gone = ops.filter(({ name }) => !kept.some((other) => other.name === name));
  const keys = [keysOf(op.place), ...gone.flatMap(({ name }) => overrideKeys(table, name))];
  const chosen = opAt(ops, beside(op.place, 1)) ? op.place : (ops[ops.indexOf(op) - 1]?.place ?? []);
  return { label: `Remove ${op.name}`, actions: keys.map((one) => set(path, one, undefined)), chosen };
}

/** Keeps the profiles' overrides on an op that is given another name. */
export function followName({ path, table, ops }: Stack, op: Op, given: Json | undefined): Action[] {
  const name = asText(given ?? op.type);
  if (name === op.name || ops.some((other) => other !== op && other.name === op.name)) return [];
  return overrideKeys(table, op.name).map((keys) => rename(path, keys, name));
}

/** Removes a sub-stack, and leaves its ops in its place. */
export function unwrapOp(stack: Stack, op: Op): Rearrangement {
  const inner = stack.ops.filter(({ place }) => place.slice(0, -1).join() === op.place.join());
  const moves = inner
    .toReversed()
    .map(({ place }) => move(stack.path, keysOf(place), keysOf(beside(op.place, 1))));
  const emptied = {
    ...stack,
    ops: stack.ops.map((own) => (own !== op && isWithin(own.place, op.place) ? { ...own, place: [] } : own)),
  };
  const removal = removeOp(emptied, op);
  return { ...removal, actions: [...moves, ...removal.actions], chosen: op.place };
}
