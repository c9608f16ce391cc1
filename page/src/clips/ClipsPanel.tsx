import "./clips.css";

import { batch, signal } from "@preact/signals";
import { createRef } from "preact";

import { Search } from "../forms/Search";
import { Select } from "../forms/Select";
import { addShortcuts } from "../shell/shortcuts";
import { totals } from "../state/workspace";
import { Button } from "../widgets/Button";
import { Empty } from "../widgets/Empty";
import { BuiltIn } from "./BuiltIn";
import { ClipList } from "./ClipList";
import { ExportBar } from "./ExportBar";
import { rows, search, shown, STATES, targets, wantedState, wantedTarget } from "./rows";
import { RuleDialog } from "./RuleDialog";

const searchBox = createRef<HTMLInputElement>();
const editingRule = signal(false);

addShortcuts("Clips", [
  { keys: "/", does: "Search the clips", run: () => searchBox.current?.select() },
  { keys: "R", does: "Edit the export rule", run: () => (editingRule.value = true) },
]);

function clearFilters(): void {
  batch(() => (search.value = wantedState.value = wantedTarget.value = ""));
}

function NoRows() {
  if (rows.value.length > 0)
    return (
      <Empty title="No clip matches">
        <Button onClick={clearFilters}>Show all</Button>
      </Empty>
    );
  if (totals.value?.settled === false) return <Empty title="Reading the workspace…" />;
  return <Empty title="No clips yet">Clips appear here once an export rule takes them.</Empty>;
}

export function ClipsPanel() {
  const [some, all] = [shown.value.length, rows.value.length].map((count) => count.toLocaleString("en"));
  return (
    <div class="clips searched column grow">
      <header class="row">
        <h2>Clips</h2>
        <span class="grow muted ellipsis" data-testid="clip-count">
          {some === all ? all : `${some} of ${all}`}
        </span>
        <Button icon="edit" tone="quiet" onClick={() => (editingRule.value = true)}>
          Export rule
        </Button>
      </header>
      <div class="bar">
        <Search label="Search clips" text={search} input={searchBox} />
        <div class="row">
          <Select
            label="Target"
            none="All targets"
            value={wantedTarget.value}
            options={targets.value}
            onChange={(name) => (wantedTarget.value = name)}
          />
          <Select
            label="State"
            none="Any state"
            value={wantedState.value}
            options={Object.keys(STATES)}
            onChange={(name) => (wantedState.value = name)}
          />
        </div>
      </div>
      {shown.value.length > 0 ? <ClipList /> : <NoRows />}
      {rows.value.length > 0 && <ExportBar />}
      <BuiltIn />
      {editingRule.value && <RuleDialog onClose={() => (editingRule.value = false)} />}
    </div>
  );
}
