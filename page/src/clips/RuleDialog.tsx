// Edits an export rule beside the files that it would write.
import { useSignal } from "@preact/signals";

import { type Action, set, type Table } from "../edits/actions";
import { UnsavedMark } from "../edits/SaveBar";
import { apply } from "../edits/store";
import { unsaved } from "../edits/texts";
import { pathOf, targetNames, useDocument, useNames, useRigs } from "../forms/documents";
import { Select } from "../forms/Select";
import { Trouble } from "../forms/Trouble";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";
import { selectedJob } from "../state/selection";
import { jobs } from "../state/workspace";
import { Button } from "../widgets/Button";
import { Check } from "../widgets/Check";
import { Dialog } from "../widgets/Dialog";
import { Empty } from "../widgets/Empty";
import { NameDialog } from "../widgets/NameDialog";
import { ExportDialog } from "./ExportDialog";
import { Outcome } from "./Outcome";
import { RuleForm } from "./RuleForm";
import { ticked } from "./ticks";

export function RuleDialog({ onClose }: { onClose: () => void }) {
  const names = useNames(DocumentKind.EXPORT_RULE);
  const rigs = useRigs();
  const chosen = useSignal(selectedJob.peek()?.rule ?? "");
  const asking = useSignal<"new" | "rename" | "save" | undefined>(undefined);
  const close = () => (asking.value = undefined);
  const onlyTicked = useSignal(true);
  const name = names === undefined || names.includes(chosen.value) ? chosen.value : (names[0] ?? "");
  const path = pathOf(DocumentKind.EXPORT_RULE, name);
  const described = useDocument(path);

  const own = [...ticked.value].filter((output) => jobs.value.get(output)?.rule === name);

  function firstRule(name: string): Action[] {
    const targets = targetNames(rigs);
    const start: Table = {
      format: 1,
      clips: ["assets/clips"],
      targets: targets.slice(0, 1),
      to: "out/{target}/{clip}.glb",
    };
    return Object.entries(start).map(([key, value]) =>
      set(pathOf(DocumentKind.EXPORT_RULE, name), [key], value),
    );
  }
  async function create(to: string): Promise<void> {
    const copy: Action = {
      action: { case: "copyRule", value: { from: name, to, outputs: onlyTicked.value ? own : [] } },
    };
    if (await apply(name === "" ? firstRule(to) : [copy], `Add rule ${to}`)) chosen.value = to;
  }
  async function rename(to = ""): Promise<void> {
    const action = { case: "renameRule", value: { name, to } } as const;
    if (await apply([{ action }], `${to ? "Rename" : "Delete"} rule ${name}`)) chosen.value = to;
  }

  return (
    <>
      <Dialog
        title="Export rule"
        live
        wide
        onClose={onClose}
        submit="Save…"
        onSubmit={Object.keys(unsaved.value).length > 0 ? () => (asking.value = "save") : undefined}
      >
        <div class="rule">
          <div class="row">
            {name !== "" && (
              <Select
                label="Rule"
                eager
                value={name}
                options={names ?? []}
                onChange={(one) => (chosen.value = one)}
              />
            )}
            {name !== "" && (
              <Button icon="edit" label="Rename the rule" onClick={() => (asking.value = "rename")} />
            )}
            {name !== "" && <Button icon="trash" label="Delete the rule" onClick={() => void rename()} />}
            <Button icon="add" onClick={() => (asking.value = "new")}>
              New rule
            </Button>
          </div>
          <div class="row">
            <span class="mono muted ellipsis">{path}</span>
            <UnsavedMark path={path} />
          </div>
          {described.root ? (
            <>
              <RuleForm key={path} name={name} rule={described.root} />
              <Outcome rule={name} ofRule={described.diagnostics} />
            </>
          ) : names?.length === 0 ? (
            <Empty title="No export rule yet">
              A rule says which clips go onto which characters, and into which files.
            </Empty>
          ) : (
            <Trouble title="This rule cannot be read" of={described} />
          )}
        </div>
      </Dialog>
      {asking.value === "new" && (
        <NameDialog
          title="New export rule"
          submit="Add"
          taken={names}
          onName={(to) => void create(to)}
          onClose={close}
        >
          {name !== "" && (
            <p class="muted">It starts as a copy of {name}, and writes to a folder of its own.</p>
          )}
          {own.length > 0 && (
            <Check checked={onlyTicked.value} onChange={(checked) => (onlyTicked.value = checked)}>
              Only the clips and targets that are ticked
            </Check>
          )}
        </NameDialog>
      )}
      {asking.value === "rename" && (
        <NameDialog
          title={`Rename ${name}`}
          submit="Rename"
          initial={name}
          taken={names}
          onName={(to) => void rename(to)}
          onClose={close}
        />
      )}
      {asking.value === "save" && (
        <ExportDialog outputs={[]} onClose={(isDone) => (isDone ? onClose() : close())} />
      )}
    </>
  );
}
