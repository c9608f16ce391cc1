// The right-hand column.
import type { ComponentChildren } from "preact";

import { panel, type PanelName } from "../state/selection";
import { focusRegion } from "./Regions";
import { addShortcuts } from "./shortcuts";

const TABS: readonly (readonly [PanelName, string])[] = [
  ["rig", "Rig"],
  ["pose", "Pose"],
  ["stack", "Stack"],
  ["direct", "Direct"],
];

addShortcuts(
  "General",
  TABS.map(([name, caption], index) => ({
    keys: String(index + 1),
    does: `${caption} panel`,
    run: () => {
      panel.value = name;
      focusRegion("panel");
    },
  })),
);

export function Inspector(panels: Record<PanelName, ComponentChildren>) {
  return (
    <aside class="right column">
      <div class="tabs" role="tablist">
        {TABS.map(([name, caption]) => (
          <button
            type="button"
            role="tab"
            id={`tab-${name}`}
            key={name}
            aria-selected={panel.value === name}
            onClick={() => (panel.value = name)}
          >
            {caption}
          </button>
        ))}
      </div>
      <div class="column" role="tabpanel" aria-labelledby={`tab-${panel.value}`}>
        {panels[panel.value]}
      </div>
    </aside>
  );
}
