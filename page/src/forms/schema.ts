// Reads a JSON Schema as the fields of a form.
import type { Json } from "../edits/actions";

/** The part of JSON Schema that the documents' schemas use. */
export interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  type?: string | string[];
  description?: string;
  default?: Json | null;
  const?: Json;
  enum?: (string | null)[];
  oneOf?: Schema[];
  anyOf?: Schema[];
  minimum?: number;
  maximum?: number;
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

export interface Scale {
  min?: number;
  max?: number;
  step: number;
  whole?: boolean;
}

export interface Choice {
  value: string;
  help?: string;
}

export type Shape =
  | { kind: "switch" | "text" | "texts" }
  | { kind: "number"; scale: Scale }
  | { kind: "vector"; scale: Scale; length: number }
  | { kind: "choice"; choices: Choice[] }
  | { kind: "list" | "table"; item: Shape }
  | { kind: "record"; fields: Field[] };

export interface Field {
  key: string;
  help: string;
  shape: Shape;
  required: boolean;
  /** What holds where the key is left out. */
  fallback?: Json;
}

function typesOf(schema: Schema): string[] {
  return [schema.type ?? [], (schema.anyOf ?? []).flatMap(typesOf)].flat();
}

/** Follows a reference, and looks through "or null". */
function resolve(schema: Schema, root: Schema): Schema {
  const { $ref, anyOf, ...own } = schema;
  const inner = $ref
    ? root.$defs?.[$ref.replace("#/$defs/", "")]
    : anyOf?.find(({ type }) => type !== "null");
  return inner ? { ...resolve(inner, root), ...own } : schema;
}

function choicesOf(schema: Schema): Choice[] {
  if (schema.oneOf) return schema.oneOf.flatMap(choicesOf);
  if (typeof schema.const === "string") return [{ value: schema.const, help: schema.description }];
  return (schema.enum ?? []).flatMap((value) => (value === null ? [] : [{ value }]));
}

/** A schema has no units, so the size of a step comes from the description's. */
function scaleOf({ type, minimum: min, maximum: max }: Schema, help: string): Scale {
  const whole = typesOf({ type }).includes("integer");
  const step = whole || /degrees|frames/i.test(help) ? 1 : /\bmetres/i.test(help) ? 0.005 : 0.01;
  return { min, max, step, whole };
}

function shapeOf(given: Schema, root: Schema, help: string): Shape {
  const schema = resolve(given, root);
  const [types, choices] = [typesOf(schema), choicesOf(schema)];
  if (choices.length > 0) return { kind: "choice", choices };
  if (schema.properties) return { kind: "record", fields: fieldsOf(schema, root) };
  if (typeof schema.additionalProperties === "object")
    return { kind: "table", item: shapeOf(schema.additionalProperties, root, help) };
  if (schema.items) {
    const item = shapeOf(schema.items, root, help);
    if (item.kind === "number" && schema.maxItems)
      return { kind: "vector", scale: item.scale, length: schema.maxItems };
    return item.kind === "text" ? { kind: "texts" } : { kind: "list", item };
  }
  if (types.includes("number") || types.includes("integer"))
    return { kind: "number", scale: scaleOf(schema, help) };
  return { kind: types.includes("boolean") ? "switch" : "text" };
}

/** Descriptions are doc comments, wrapped and with code marks. */
export function prose(description = ""): string {
  return description.replaceAll(/\s+/g, " ").replaceAll("`", "");
}

/** The keys of a table, less the constant ones such as `format`. */
export function fieldsOf(table: Schema | undefined, root: Schema): Field[] {
  const properties = Object.entries(table?.properties ?? {}).filter(
    ([, schema]) => schema.const === undefined,
  );
  return properties.map(([key, schema]) => {
    const help = prose(resolve(schema, root).description);
    const shape = shapeOf(schema, root, help);
    // A switch or a choice that cannot be null need state no default: it is off, or the first.
    const implied =
      shape.kind === "switch" ? false : shape.kind === "choice" ? shape.choices[0]?.value : undefined;
    const fallback = schema.default ?? (typesOf(schema).includes("null") ? undefined : implied);
    return { key, help, shape, required: table?.required?.includes(key) ?? false, fallback };
  });
}

/** The least that a new entry must hold. */
export function blank(shape: Shape): Json {
  switch (shape.kind) {
    case "switch":
      return false;
    case "text":
      return "";
    case "choice":
      return shape.choices[0]?.value ?? "";
    case "number":
      return shape.scale.min ?? 0;
    case "vector":
      return Array<number>(shape.length).fill(0);
    case "texts":
    case "list":
      return [];
    case "table":
      return {};
    case "record":
      return Object.fromEntries(
        shape.fields.filter((one) => one.required).map((one) => [one.key, blank(one.shape)]),
      );
  }
}
