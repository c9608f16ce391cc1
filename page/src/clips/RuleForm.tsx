import { useMemo } from "preact/hooks";

import { applyAndTell } from "../edits/tell";
import { pathOf, useDocument, useNames, useRigs, useSchema } from "../forms/documents";
import { Form, pick } from "../forms/Form";
import { asTable, asText } from "../forms/json";
import { fieldsOf } from "../forms/schema";
import type { Slot } from "../forms/slot";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";

/** The schema's other keys follow these. */
const GROUPS = [
  ["clips", "exclude", "takes", "targets"],
  ["to", "events_to", "prefix", "suffix", "replace", "mesh"],
  ["stack", "profiles", "lod", "fps", "root_lock", "mirror"],
  ["find_loop", "close_loop", "straighten", "start", "speed", "duration"],
];

export function RuleForm({ name, rule }: { name: string; rule: Slot }) {
  const schema = useSchema(DocumentKind.EXPORT_RULE);
  const groups = useMemo(() => {
    // A switch that an override leaves out is as in the rule, and one that the rule leaves out is off.
    const fields = fieldsOf(schema, schema ?? {}).map((field) =>
      field.shape.kind === "switch" ? { ...field, fallback: false } : field,
    );
    return [
      ...GROUPS.map((keys) => pick(fields, keys)),
      fields.filter(({ key }) => !GROUPS.flat().includes(key)),
    ];
  }, [schema]);
  const rigs = useRigs();
  const stack = useDocument(pathOf(DocumentKind.STACK, asText(asTable(rule.value).stack))).root;
  const names = {
    targets: (useNames(DocumentKind.RIG) ?? []).filter(
      (name) => rigs.find((rig) => rig.name === name)?.asset !== "",
    ),
    sources: rigs.map(({ name }) => name),
    chain: [...new Set(rigs.flatMap(({ chains }) => chains))],
    maps: useNames(DocumentKind.MAP) ?? [],
    stack: useNames(DocumentKind.STACK),
    profiles: Object.keys(asTable(asTable(stack?.value).profiles)),
  };
  /** A target that is typed as a file's path gets a rig. */
  function addTarget(file: string): boolean {
    const isFile = /\.\w+$/.test(file) && !names.targets.includes(file);
    if (isFile)
      void applyAndTell(
        { case: "addTarget", value: { rule: name, file } },
        `Add ${file}`,
        "It is a target already.",
      );
    return isFile;
  }
  return (
    <Form
      groups={groups}
      slot={rule}
      names={names}
      adders={{ targets: addTarget }}
      about={schema?.description}
      live
    />
  );
}
