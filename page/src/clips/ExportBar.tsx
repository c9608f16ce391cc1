import { useComputed, useSignal } from "@preact/signals";

import { client } from "../client";
import { saveEdits } from "../edits/SaveBar";
import { unsaved } from "../edits/texts";
import { errorsOf } from "../forms/documents";
import { attempt, notify } from "../state/notices";
import { failed as unsolved } from "../state/scene";
import { selectedJob } from "../state/selection";
import { Button } from "../widgets/Button";
import { Problems } from "../widgets/Problems";
import { counted } from "../words";
import { rows, shown } from "./rows";
import { tick, ticked } from "./ticks";

/** Keeps a request well under the service's limit of size. */
const OUTPUTS_A_CALL = 5000;

/** Builds these ahead of all others, from the saved documents. */
async function exportOutputs(outputs: readonly string[]): Promise<void> {
  if (!(await saveEdits())) return;
  let failed = 0;
  for (let first = 0; first < outputs.length; first += OUTPUTS_A_CALL)
    failed += (await client.build({ selection: { outputs: outputs.slice(first, first + OUTPUTS_A_CALL) } }))
      .failed;
  const what = outputs.length === 1 ? outputs[0] : counted(outputs.length, "file");
  if (failed === 0) notify(`Exported ${what}.`);
  else
    notify(
      `${outputs.length === 1 ? what : `${failed} of ${what}`} failed to export. Choose a failed clip to see why.`,
      "error",
    );
}

/** Exports the ticked clips, or else the one on show. */
export function ExportBar() {
  const exporting = useSignal(false);
  const tickedShown = useComputed(
    () => shown.value.filter(({ output }) => ticked.value.has(output)).length,
  ).value;
  const [count, all] = [ticked.value.size, shown.value.length];
  const outputs = count > 0 ? [...ticked.value] : selectedJob.value ? [selectedJob.value.output] : [];
  const verb = Object.keys(unsaved.value).length > 0 ? "Save and export" : "Export";

  function run(): void {
    exporting.value = true;
    attempt(exportOutputs(outputs).finally(() => (exporting.value = false)));
  }

  return (
    <div class="bar ruled">
      {/* The viewport tells of a clip that cannot be solved, but not of one that cannot be written. */}
      {!unsolved.value && <Problems problems={errorsOf(selectedJob.value?.diagnostics ?? []).slice(0, 1)} />}
      <div class="row">
        <label class="row grow muted">
          <input
            type="checkbox"
            checked={all > 0 && tickedShown === all}
            indeterminate={count > 0 && tickedShown < all}
            onChange={() =>
              all > 0 && tickedShown < all ? tick(shown.value, true) : tick(rows.value, false)
            }
          />
          All
        </label>
        <Button icon="download" disabled={outputs.length === 0 || exporting.value} onClick={run}>
          {exporting.value ? "Exporting…" : `${verb} ${count > 0 ? counted(count, "file") : "this clip"}`}
        </Button>
      </div>
    </div>
  );
}
