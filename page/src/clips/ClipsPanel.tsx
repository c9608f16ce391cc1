import "./clips.css";

import { signal } from "@preact/signals";
import { createRef } from "preact";

import { pick } from "../add/upload";
import { Search } from "../forms/Search";
import { Select } from "../forms/Select";
import { addShortcuts } from "../shell/shortcuts";
import { totals } from "../state/workspace";
import { Button } from "../widgets/Button";
import { Empty } from "../widgets/Empty";
import { BuiltIn } from "./BuiltIn";
import { ClipList } from "./ClipList";
import { ExportBar } from "./ExportBar";
import {
  rows,
  search,
  shown,
  showOnly,
  type State,
  stateCounts,
  STATES,
  targets,
  wantedState,
  wantedTarget,
  worstFirst,
} from "./rows";
import { RuleDialog } from "./RuleDialog";

const searchBox = createRef<HTMLInputElement>();
const editingRule = signal(false);

addShortcuts("Clips", [
  { keys: "/", does: "Search the clips", run: () => searchBox.current?.select() },
  { keys: "R", does: "Edit the export rule", run: () => (editingRule.value = true) },
]);

function NoRows() {
  if (rows.value.length > 0)
    return (
      <Empty title="No clip matches">
        <Button onClick={() => showOnly("")}>Show all</Button>
      </Empty>
    );
  if (totals.value?.settled === false) return <Empty title="Reading the workspace…" />;
  return <Empty title="No clips yet">Drop characters and clips anywhere on the page.</Empty>;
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
        <Button icon="add" tone="quiet" label="Add characters or clips" onClick={() => pick("files")}>
          Add
        </Button>
        <Button icon="edit" tone="quiet" label="Export rules (R)" onClick={() => (editingRule.value = true)}>
          Rules
        </Button>
      </header>
      <div class="bar">
        <div class="row">
          <Search label="Search clips" text={search} input={searchBox} />
          <Button
            label="Sort by review's score"
            pressed={worstFirst.value}
            onClick={() => (worstFirst.value = !worstFirst.value)}
          >
            Worst first
          </Button>
        </div>
        <div class="row">
          <Select
            label="Target"
            eager
            none="All targets"
            value={wantedTarget.value}
            options={targets.value}
            onChange={(name) => (wantedTarget.value = name)}
          />
          <Select
            label="State"
            eager
            none="Any state"
            value={wantedState.value}
            options={Object.keys(STATES).map((state) => [state, `${state} (${stateCounts.value[state]})`])}
            onChange={(name) => (wantedState.value = name as State)}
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
