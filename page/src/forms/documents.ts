// Documents and their schemas, as the daemon describes them.
import { allPages, client } from "../client";
import type { Json } from "../edits/actions";
import { busy } from "../edits/store";
import { bases, currentText, REMOVED, unsaved } from "../edits/texts";
import { useAnswer } from "../edits/useAnswer";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";
import { type Diagnostic, type Rig, Severity } from "../gen/rigcast/v1/types_pb";
import type { Schema } from "./schema";
import type { Slot } from "./slot";

export interface Described {
  /** The whole document; unset until it has come, and where it is not TOML. */
  root?: Slot;
  diagnostics: readonly Diagnostic[];
  error?: string;
}

/** With an empty path, there is none. */
export function useDocument(path: string): Described {
  const { value: answer, error } = useAnswer(path, async (unsaved) => {
    if (path === "") return undefined;
    const { json, diagnostics } = await client.describeDocument({ path, unsaved });
    return { text: unsaved[path], diagnostics, value: json === "" ? undefined : (JSON.parse(json) as Json) };
  });
  if (answer?.value === undefined) return { diagnostics: answer?.diagnostics ?? [], error };
  const pending = busy.value || answer.text !== unsaved.value[path];
  return { root: { path, keys: [], value: answer.value, pending }, diagnostics: answer.diagnostics };
}

export function errorsOf(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return diagnostics.filter(({ severity }) => severity === Severity.ERROR);
}

/** Each once, errors first. */
export function distinct(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const byText = new Map(diagnostics.map((one) => [`${one.file}\n${one.message}`, one]));
  return [...byText.values()].sort((a, b) => a.severity - b.severity);
}

const schemas = new Map<DocumentKind, Schema>();

export function useSchema(kind: DocumentKind): Schema | undefined {
  const { value } = useAnswer(`${kind}`, async () => {
    if (!schemas.has(kind)) schemas.set(kind, JSON.parse((await client.getSchema({ kind })).json) as Schema);
    return schemas.get(kind);
  });
  return value ?? schemas.get(kind);
}

const FOLDERS = {
  [DocumentKind.RIG]: "rigs/",
  [DocumentKind.MAP]: "configs/maps/",
  [DocumentKind.STACK]: "configs/stacks/",
  [DocumentKind.EXPORT_RULE]: "configs/exports/",
};

type Named = keyof typeof FOLDERS;

export function pathOf(kind: Named, name: string): string {
  return name === "" ? "" : `${FOLDERS[kind]}${name}.toml`;
}

/** Sorted, with the documents that exist only as unsaved texts. Unset until they have come. */
export function useNames(kind: Named): string[] | undefined {
  const { value } = useAnswer(
    `${kind}`,
    () => allPages((page) => client.listDocuments({ kind, ...page })),
    "saved",
  );
  if (value === undefined) return undefined;
  const folder = FOLDERS[kind];
  // One that has just been saved or removed is not so in the daemon's answer yet.
  const edited = [...bases.keys()].filter((path) => path.startsWith(folder));
  const names = new Set(value.flatMap(({ documents }) => documents.map(({ name }) => name)));
  const builtIn = value.flatMap(({ documents }) =>
    documents.filter((one) => one.builtIn).map(({ path }) => path),
  );
  for (const path of edited.filter((path) => !builtIn.includes(path))) {
    const name = path.slice(folder.length, -".toml".length);
    if ((unsaved.value[path] ?? currentText(path)) === REMOVED) names.delete(name);
    else names.add(name);
  }
  return [...names].sort();
}

/** As saved. */
export function useRigs(): Rig[] {
  const { value } = useAnswer("rigs", () => allPages((page) => client.listRigs(page)), "saved");
  return value?.flatMap(({ rigs }) => rigs) ?? [];
}

/** The names of the rigs that have a character, and so can be targets. */
export function targetNames(rigs: Rig[]): string[] {
  return rigs.filter(({ asset }) => asset !== "").map(({ name }) => name);
}
