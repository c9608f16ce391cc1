import { signal } from "@preact/signals";

import { Dialog } from "../widgets/Dialog";
import { addShortcuts, shortcuts } from "./shortcuts";

export const shortcutListOpen = signal(false);

addShortcuts("General", [{ keys: "?", does: "Show this list", run: () => (shortcutListOpen.value = true) }]);

const POINTER = [
  ["Drag", "Orbit"],
  ["Right+Drag", "Pan"],
  ["Wheel", "Zoom"],
  ["Click", "Pick a joint"],
  ["Shift+Click", "Pick one more"],
  ["Double click", "Add a key or a contact, in its lane"],
].map(([keys = "", does = ""]) => ({ keys, does }));

const SIGNS: Record<string, string> = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
};

export function ShortcutList() {
  if (!shortcutListOpen.value) return null;
  const groups = [...shortcuts.value, ["Pointer", POINTER] as const];
  return (
    <Dialog title="Keyboard shortcuts" wide onClose={() => (shortcutListOpen.value = false)}>
      <div class="shortcut-list">
        {groups.map(([group, list]) => (
          <section key={group}>
            <h3>{group}</h3>
            {list.map(({ keys, does }) => (
              <div class="row" key={keys}>
                <span class="grow">{does}</span>
                {keys.split("+").map((key) => (
                  <kbd key={key}>{SIGNS[key] ?? key}</kbd>
                ))}
              </div>
            ))}
          </section>
        ))}
      </div>
    </Dialog>
  );
}
