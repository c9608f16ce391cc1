// The profile and the level of detail that are previewed.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";

import { set } from "../edits/actions";
import { apply } from "../edits/store";
import { applyAndTell } from "../edits/tell";
import { asNumber, asTable, asText } from "../forms/json";
import { Select } from "../forms/Select";
import { lod, profile } from "../state/options";
import { Button } from "../widgets/Button";
import { NameDialog } from "../widgets/NameDialog";
import type { Stack } from "./arrange";
import { ancestry, profileOf } from "./ops";

/** No profile can have this name, since names are trimmed. */
const BY_RULE = " ";

export function Profiles({ stack, pending }: { stack: Stack; pending: boolean }) {
  const asking = useSignal<"new" | "rename" | undefined>(undefined);
  const { path, table } = stack;
  const names = Object.keys(asTable(table.profiles));
  const chosen = profile.value;

  // An undo or another editor can take the chosen profile away.
  const isGone = !pending && !!chosen && !names.includes(chosen);
  useEffect(() => void (isGone && (profile.value = undefined)), [isGone]);

  async function add(name: string): Promise<void> {
    if (await apply([set(path, ["profiles", name], {})], `Add profile ${name}`)) profile.value = name;
  }
  async function rename(name: string, to?: string): Promise<void> {
    const action = { case: "renameProfile", value: { owner: stack.name, name, to } } as const;
    if (await applyAndTell(action, `${to ? "Rename" : "Remove"} profile ${name}`)) profile.value = to;
  }
  const exported = chosen === undefined && stack.profiles.length > 0 ? `: ${stack.profiles.join(", ")}` : "";

  return (
    <>
      <div class="field">
        <span>Profile</span>
        <div class="row">
          <Select
            label="Profile"
            value={chosen ?? BY_RULE}
            options={[[BY_RULE, `As exported${exported}`], ["", "None"], ...names]}
            onChange={(name) => (profile.value = name === BY_RULE ? undefined : name)}
          />
          {chosen && <Button icon="edit" label="Rename profile" onClick={() => (asking.value = "rename")} />}
          {chosen && <Button icon="trash" label="Remove profile" onClick={() => void rename(chosen)} />}
          <Button icon="add" label="New profile" onClick={() => (asking.value = "new")} />
        </div>
      </div>
      {chosen && names.length > 1 && (
        <div class="field">
          <span>Extends</span>
          <Select
            label="Extends"
            none="—"
            value={asText(profileOf(table, chosen).extends)}
            options={names.filter((name) => !ancestry(table, name).includes(chosen))}
            onChange={(name) =>
              void apply([set(path, ["profiles", chosen, "extends"], name || undefined)], "Change extends")
            }
          />
        </div>
      )}
      {asking.value && (
        <NameDialog
          title={asking.value === "new" ? "New profile" : "Rename profile"}
          submit={asking.value === "new" ? "Add" : "Rename"}
          initial={asking.value === "new" ? "" : chosen}
          taken={names}
          onName={
            asking.value === "rename" && chosen
              ? (name) => void rename(chosen, name)
              : (name) => void add(name)
          }
          onClose={() => (asking.value = undefined)}
        />
      )}
    </>
  );
}

export function Detail({ stack }: { stack: Stack }) {
  // The result changes only just above an op's `max_lod`.
  const steps = stack.ops.flatMap(({ settings }) => asNumber(settings.max_lod) ?? []).map((most) => most + 1);
  const levels = [...new Set([0, ...steps])].sort((a, b) => a - b).map(String);
  return (
    <div class="field">
      <span>Level of detail</span>
      <div class="row lod-choice">
        <Select
          label="Level of detail"
          eager
          none="As exported"
          value={String(lod.value ?? "")}
          options={levels.map((level) => [level, `LOD ${level}`])}
          onChange={(level) => (lod.value = level === "" ? undefined : Number(level))}
        />
      </div>
    </div>
  );
}
