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

const PLAYBACK_KEYS = ["Space", "Home", "End"];

/** Whether a key for playback passes a control by. One that was reached with Tab keeps its own keys. */
function passes(target: Element, keys: string, wasClicked: boolean): boolean {
  if (!PLAYBACK_KEYS.includes(keys) || target.closest("dialog")) return false;
  const isTyped = target.matches(
    "textarea, input:not([type=checkbox], [type=radio], [type=range], [type=color])",
  );
  return isTyped ? target.matches(".number[data-settled=true]") : wasClicked;
}

function run(
  event: KeyboardEvent,
  isDue: (target: Element, keys: string, shortcut: Shortcut) => boolean,
): void {
  const keys = keysOf(event);
  const shortcut = [...shortcuts.peek().values()].flat().find((one) => one.keys === keys);
  if (shortcut === undefined || !(event.target instanceof Element) || !isDue(event.target, keys, shortcut))
    return;
  event.preventDefault();
  event.stopPropagation();
  shortcut.run();
}

export function listenForShortcuts(): void {
  let wasClicked = false;
  addEventListener("pointerdown", () => (wasClicked = true), true);
  addEventListener(
    "keydown",
    (event) => {
      if (["Tab", "F6", "/"].includes(event.key)) wasClicked = false;
      run(event, (target, keys) => passes(target, keys, wasClicked));
    },
    true,
  );
  // Firefox presses a button or a box when Space comes up, whatever became of it going down.
  addEventListener("keyup", (event) => {
    if (event.target instanceof Element && event.key === " " && passes(event.target, "Space", wasClicked))
      event.preventDefault();
  });
  addEventListener("keydown", (event) =>
    run(event, (target, keys, { whileTyping }) => {
      if (event.defaultPrevented || (target.closest("dialog") && !keys.startsWith("Ctrl+"))) return false;
      return whileTyping === true || !takenBy(target, keys);
    }),
  );
}
