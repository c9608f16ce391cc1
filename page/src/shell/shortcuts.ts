// Every keyboard shortcut, in one list that both handles the keys and shows them.
import { signal } from "@preact/signals";

export interface Shortcut {
  /** As `Ctrl+Shift+Z`, `Space`, `ArrowLeft` or `?`. Ctrl stands for Command too. */
  keys: string;
  does: string;
  run: () => void;
  /** Also works while a field has the focus. */
  whileTyping?: boolean;
}

export const shortcuts = signal<ReadonlyMap<string, readonly Shortcut[]>>(new Map());

export function addShortcuts(group: string, added: readonly Shortcut[]): void {
  const all = shortcuts.peek();
  shortcuts.value = new Map(all).set(group, [...(all.get(group) ?? []), ...added]);
}

function keysOf(event: KeyboardEvent): string {
  const key = event.key === " " ? "Space" : event.key.length === 1 ? event.key.toUpperCase() : event.key;
  // Layouts differ in which signs and digits need Shift.
  const shift = event.shiftKey && /^[A-Z]/.test(key);
  return [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", shift && "Shift", key]
    .filter(Boolean)
    .join("+");
}

/** Whether the focused control has its own use for the key. */
function takenBy(target: Element, keys: string): boolean {
  // A field with nothing typed in it has nothing of its own to undo.
  if (keys.startsWith("Ctrl+") && target.matches("select, [data-settled=true]")) return false;
  if (target.matches("input[type=range], input[type=radio]")) return /Arrow|Home|End/.test(keys);
  if (target.matches("button, summary, input[type=checkbox], input[type=color]")) return keys === "Space";
  return target.matches("input, textarea, select");
}

export function listenForShortcuts(): void {
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || !(event.target instanceof Element)) return;
    const keys = keysOf(event);
    if (event.target.closest("dialog") && !keys.startsWith("Ctrl+")) return;
    const shortcut = [...shortcuts.peek().values()].flat().find((one) => one.keys === keys);
    if (shortcut === undefined || (!shortcut.whileTyping && takenBy(event.target, keys))) return;
    event.preventDefault();
    shortcut.run();
  });
  // A clicked button would keep the focus, and Space would press it again instead of playing.
  addEventListener("click", (event) => {
    const byPointer = event.detail > 0;
    const focused = document.activeElement;
    if (byPointer && focused instanceof HTMLButtonElement && !focused.closest("dialog, [popover]"))
      focused.blur();
  });
}
