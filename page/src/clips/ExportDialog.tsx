// Shows what an export, or the saving of a rule, will do to the files on disk, and then does it.
import { useSignal } from "@preact/signals";

import { client } from "../client";
import { saveEdits } from "../edits/SaveBar";
import { unsaved } from "../edits/texts";
import { useAnswer } from "../edits/useAnswer";
import type { PreviewExportResponse } from "../gen/rigcast/v1/files_pb";
import { attempt, notify } from "../state/notices";
import { root } from "../state/workspace";
import { Check } from "../widgets/Check";
import { Dialog } from "../widgets/Dialog";
import { counted } from "../words";
import { FileList } from "./FileList";

/** Keeps a request well under the service's limit of size. */
const OUTPUTS_A_CALL = 5000;

/** The folder that holds them all, as the user's system spells it. */
function folderOf(outputs: readonly string[]): string {
  const paths = outputs.map((output) => output.split("/").slice(0, -1));
  const [first = []] = paths;
  const differs = first.findIndex((part, depth) => paths.some((path) => path[depth] !== part));
  return [root.value, ...first.slice(0, differs < 0 ? undefined : differs)].join(
    root.value.includes("\\") ? "\\" : "/",
  );
}

async function build(outputs: readonly string[]): Promise<number> {
  let failed = 0;
  for (let first = 0; first < outputs.length; first += OUTPUTS_A_CALL) {
    failed += (await client.build({ selection: { outputs: outputs.slice(first, first + OUTPUTS_A_CALL) } }))
      .failed;
  }
  return failed;
}

/** Resolves to whether the edits were saved. Old files go only once their successors are there. */
async function carryOut(
  { chosen, otherCount, leftBehind }: PreviewExportResponse,
  removesOld: boolean,
): Promise<boolean> {
  if (!(await saveEdits())) return false;
  const outputs = chosen.map(({ output }) => output);
  const failed = await build(outputs);
  if (failed > 0) {
    notify(
      `${failed} of ${counted(outputs.length, "file")} failed to export. Choose a failed clip to see why.`,
      "error",
    );
    return true;
  }
  const cleaned =
    removesOld && leftBehind.length > 0 ? await client.clean({ outputs: leftBehind }) : undefined;
  for (const { file, message } of cleaned?.diagnostics ?? []) notify(`${file}: ${message}`, "error");
  const lines = [
    outputs.length > 0 ? `Exported ${counted(outputs.length, "file")} to ${folderOf(outputs)}.` : "Saved.",
    otherCount > 0 &&
      `The daemon is writing ${counted(otherCount, outputs.length > 0 ? "other file" : "file")}.`,
    cleaned && `Removed ${counted(cleaned.removed.length, "old file")}.`,
  ];
  notify(lines.filter(Boolean).join(" "));
  return true;
}

interface Props {
  /** As the saved documents name them. With none, the edits are only saved. */
  outputs: readonly string[];
  onClose: (isDone?: boolean) => void;
}

export function ExportDialog({ outputs, onClose }: Props) {
  const { value: plan, error } = useAnswer("export", (unsaved) =>
    client.previewExport({ outputs: [...outputs], unsaved }),
  );
  const [removesOld, begun] = [useSignal(false), useSignal<PreviewExportResponse | undefined>(undefined)];
  const { chosen = [], others = [], otherCount = 0, leftBehind = [] } = begun.value ?? plan ?? {};
  const edited = Object.keys(unsaved.value).length;
  const verb = outputs.length === 0 ? "Save" : edited > 0 ? "Save and export" : "Export";
  function submit(): void {
    if (plan === undefined || begun.value) return;
    begun.value = plan;
    attempt(
      carryOut(plan, removesOld.value)
        .then(onClose)
        .finally(() => (begun.value = undefined)),
    );
  }
  return (
    <Dialog
      title={outputs.length > 0 ? "Export" : "Save"}
      submit={begun.value ? "Writing…" : verb}
      onSubmit={plan && submit}
      onClose={onClose}
    >
      {error !== undefined && <p class="error">{error}</p>}
      {plan && chosen.length < outputs.length && (
        <p class="warn">
          With the unsaved edits, no rule makes {outputs.length - chosen.length} of the chosen files.
        </p>
      )}
      {chosen.length > 0 && (
        <>
          <p>
            {counted(chosen.length, "file")}, in{" "}
            <span class="mono">{folderOf(chosen.map(({ output }) => output))}</span>
          </p>
          <FileList label="Chosen files" files={chosen} />
        </>
      )}
      {otherCount > 0 && (
        <>
          <p>
            Every rule's files are kept up to date, so saving writes{" "}
            {counted(otherCount, chosen.length > 0 ? "other file" : "file")}, in{" "}
            <span class="mono">{folderOf(others.map(({ output }) => output))}</span>
          </p>
          <FileList label="Other files" files={others} count={otherCount} />
        </>
      )}
      {plan && chosen.length + otherCount === 0 && <p>No output is written.</p>}
      {leftBehind.length > 0 && (
        <>
          <Check checked={removesOld.value} onChange={(checked) => (removesOld.value = checked)}>
            Remove {counted(leftBehind.length, "old file")} that no rule makes any more
          </Check>
          <FileList label="Old files" files={leftBehind.map((output) => ({ output }))} />
        </>
      )}
    </Dialog>
  );
}
