// Edits an export rule beside the files that it would write.
import { useSignal } from "@preact/signals";

import { set, type Table } from "../edits/actions";
import { saveEdits, UnsavedMark } from "../edits/SaveBar";
import { apply } from "../edits/store";
import { unsaved } from "../edits/texts";
import { pathOf, useDocument, useNames, useRigs } from "../forms/documents";
import { Select } from "../forms/Select";
import { Trouble } from "../forms/Trouble";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";
import { selectedJob } from "../state/selection";
import { Button } from "../widgets/Button";
import { Dialog } from "../widgets/Dialog";
import { Empty } from "../widgets/Empty";
import { NameDialog } from "../widgets/NameDialog";
import { Outcome } from "./Outcome";
import { RuleForm } from "./RuleForm";

export function RuleDialog({ onClose }: { onClose: () => void }) {
  const names = useNames(DocumentKind.EXPORT_RULE);
  const rigs = useRigs();
  const [chosen, naming] = [useSignal(selectedJob.peek()?.rule ?? ""), useSignal(false)];
  const name = names === undefined || names.includes(chosen.value) ? chosen.value : (names[0] ?? "");
  const path = pathOf(DocumentKind.EXPORT_RULE, name);
  const described = useDocument(path);

  async function create(name: string): Promise<void> {
    const targets = rigs.filter(({ asset }) => asset !== "").map((rig) => rig.name);
    const start: Table = {
      format: 1,
      clips: ["assets/clips"],
      targets: targets.slice(0, 1),
      to: "out/{rule}/{target}/{clip}.glb",
    };
    const actions = Object.entries(start).map(([key, value]) =>
      set(pathOf(DocumentKind.EXPORT_RULE, name), [key], value),
    );
    if (await apply(actions, `Add rule ${name}`)) chosen.value = name;
  }
  const save = () => void saveEdits().then((saved) => saved && onClose());

  return (
    <>
      <Dialog
        title="Export rule"
        live
        wide
        onClose={onClose}
        submit="Save"
        onSubmit={Object.keys(unsaved.value).length > 0 ? save : undefined}
      >
        <div class="rule">
          <div class="row">
            {name !== "" && (
              <Select
                label="Rule"
                value={name}
                options={names ?? []}
                onChange={(one) => (chosen.value = one)}
              />
            )}
            <Button icon="add" onClick={() => (naming.value = true)}>
              New rule
            </Button>
          </div>
          <div class="row">
            <span class="mono muted ellipsis">{path}</span>
            <UnsavedMark path={path} />
          </div>
          {described.root ? (
            <>
              <RuleForm key={path} rule={described.root} />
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
      {naming.value && (
        <NameDialog
          title="New export rule"
          submit="Add"
          taken={names}
          onName={(name) => void create(name)}
          onClose={() => (naming.value = false)}
        />
      )}
    </>
  );
}
