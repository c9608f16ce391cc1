// A stack's ops as rows, with what its profiles make of them.
import type { Json, Keys, Table } from "../edits/actions";
import { asList, asNumber, asTable, asText, own } from "../forms/json";
import type { OpCost } from "../gen/rigcast/v1/scene_pb";

export const SUB_STACK = "stack";

/** An op's index in each list on the way to it. */
export type Place = readonly number[];

export interface Op {
  place: Place;
  type: string;
  /** What profiles and costs call it. */
  name: string;
  /** As written. */
  table: Table;
  /** With the profiles' overrides. */
  settings: Table;
  /** Why it does not run, if it does not. */
  idle?: "off" | "above LOD";
}

export function keysOf(place: Place): Keys {
  return place.flatMap((index) => ["op", index]);
}

export function isWithin(place: Place, outer: Place): boolean {
  return outer.every((index, depth) => place[depth] === index);
}

export function opAt(ops: readonly Op[], place: Place): Op | undefined {
  return ops.find((op) => op.place.length === place.length && isWithin(op.place, place));
}

/** A profile after those that it extends. */
export function ancestry(stack: Table, profile: string): string[] {
  const line: string[] = [];
  for (let name = profile; name !== "" && !line.includes(name); name = asText(profileOf(stack, name).extends))
    line.unshift(name);
  return line;
}

export function profileOf(stack: Table, name: string): Table {
  return asTable(own(asTable(stack.profiles), name));
}

export function overridesOf(stack: Table, profile: string, op: string): Table {
  return asTable(own(asTable(profileOf(stack, profile).op), op));
}

export function overridden(stack: Table, layers: readonly string[], name: string, table: Table): Table {
  return layers.reduce((under, layer) => ({ ...under, ...overridesOf(stack, layer, name) }), table);
}

/** Depth first. */
export function opsOf(stack: Table, profiles: readonly string[], lod: number): Op[] {
  const layers = profiles.flatMap((profile) => ancestry(stack, profile));
  const walk = (list: Json | undefined, outer?: Op): Op[] =>
    asList(list).flatMap((item, index) => {
      const table = asTable(item);
      const [type, name] = [asText(table.type), asText(table.name ?? table.type)];
      const settings = overridden(stack, layers, name, table);
      const isOff = settings.enabled === false || settings.weight === 0;
      const idle = isOff ? "off" : lod > (asNumber(settings.max_lod) ?? Infinity) ? "above LOD" : undefined;
      const op: Op = {
        place: [...(outer?.place ?? []), index],
        type,
        name,
        table,
        settings,
        idle: outer?.idle ?? idle,
      };
      return type === SUB_STACK ? [op, ...walk(table.op, op)] : [op];
    });
  return walk(stack.op);
}

/** Each op's seconds, a sub-stack's being its ops'; and the costs of ops that the stack only implies. */
export function costsOf(ops: readonly Op[], costs: readonly OpCost[]): [Map<Op, number>, OpCost[]] {
  const [seconds, left] = [new Map<Op, number>(), [...costs]];
  for (const op of ops.filter(({ idle, type }) => idle === undefined && type !== SUB_STACK)) {
    const index = left.findIndex((cost) => cost.op === op.name);
    const [cost] = index < 0 ? [] : left.splice(index, 1);
    if (cost === undefined) continue;
    for (const outer of ops.filter(({ place }) => isWithin(op.place, place)))
      seconds.set(outer, (seconds.get(outer) ?? 0) + cost.seconds);
  }
  return [seconds, left.filter((cost) => cost.op === "solve" && !ops.some(({ type }) => type === "solve"))];
}
