import { useComputed, useSignal } from "@preact/signals";

import { errorsOf } from "../forms/documents";
import { failed as unsolved } from "../state/scene";
import { selectedJob } from "../state/selection";
import { Button } from "../widgets/Button";
import { Problems } from "../widgets/Problems";
import { counted } from "../words";
import { ExportDialog } from "./ExportDialog";
import { rows, shown } from "./rows";
import { tick, ticked } from "./ticks";

/** Exports the ticked clips, or else the one on show. */
export function ExportBar() {
  const exporting = useSignal<readonly string[] | undefined>(undefined);
  const tickedShown = useComputed(
    () => shown.value.filter(({ output }) => ticked.value.has(output)).length,
  ).value;
  const [count, all] = [ticked.value.size, shown.value.length];
  const outputs = count > 0 ? [...ticked.value] : selectedJob.value ? [selectedJob.value.output] : [];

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
        <Button icon="download" disabled={outputs.length === 0} onClick={() => (exporting.value = outputs)}>
          Export {count > 0 ? counted(count, "file") : "this clip"}…
        </Button>
      </div>
      {exporting.value && (
        <ExportDialog outputs={exporting.value} onClose={() => (exporting.value = undefined)} />
      )}
    </div>
  );
}
