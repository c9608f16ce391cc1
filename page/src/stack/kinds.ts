// The types of op, from the stack's schema.
import { asText } from "../forms/json";
import { type Field, fieldsOf, prose, type Schema } from "../forms/schema";

export interface Kind {
  type: string;
  about: string;
  own: Field[];
  /** The keys that every op has. */
  common: Field[];
}

export function kindsOf(schema: Schema | undefined): Kind[] {
  const variants = schema?.$defs?.OpSpec?.oneOf ?? [];
  const isCommon = ({ key }: Field) => variants.every(({ properties = {} }) => key in properties);
  return variants.map((variant) => {
    // The list itself edits these two.
    const fields = fieldsOf(variant, schema ?? {}).filter(({ key }) => key !== "enabled" && key !== "op");
    return {
      type: asText(variant.properties?.type?.const),
      about: prose(variant.description ?? variant.properties?.type?.description),
      own: fields.filter((field) => !isCommon(field)),
      common: fields.filter(isCommon),
    };
  });
}
