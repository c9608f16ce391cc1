// Reads values of a document, which may say anything.
import type { Json, Table } from "../edits/actions";

export function asTable(value: Json | undefined): Table {
  return typeof value === "object" && !Array.isArray(value) ? value : {};
}

/** One value can stand for a list of one. */
export function asList(value: Json | undefined): Json[] {
  return value === undefined ? [] : Array.isArray(value) ? value : [value];
}

export function asText(value: Json | undefined): string {
  return value === undefined ? "" : typeof value === "string" ? value : JSON.stringify(value);
}

/** Without the digits that widening a 32-bit float leaves, as in 0.3499999940395355. */
export function tidy(number: number): number {
  return Number.isInteger(number) ? number : Number(number.toPrecision(7));
}

export function asNumber(value: Json | undefined): number | undefined {
  return typeof value === "number" ? tidy(value) : undefined;
}

export function same(one: Json | undefined, other: Json | undefined): boolean {
  const print = (value: Json | undefined) =>
    JSON.stringify(value, (_, part: Json) => (typeof part === "number" ? tidy(part) : part));
  return print(one) === print(other);
}

/** Safe for keys such as `constructor`, which a user may choose. */
export function own(table: Table, key: string): Json | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}
