// Carries a tab's unsaved edits and its latest steps across a reload.
import { batch, effect, untracked } from "@preact/signals";

import { fileChange, root } from "../state/workspace";
import type { Action } from "./actions";
import { done, type Step, undone } from "./history";
import { apply, queued } from "./store";
import { bases, links, type OnDisk, type Texts, unsaved } from "./texts";

/** A browser stores a few megabytes for a tab, and each step holds whole texts. */
const STEPS_KEPT = 20;

interface Kept {
  unsaved: Texts;
  bases: [string, OnDisk][];
  links: readonly (readonly string[])[];
  done: readonly Step[];
  undone: readonly Step[];
  queued: { actions: Action[]; label: string }[];
}

function restore(key: string): void {
  const text = sessionStorage.getItem(key);
  if (text === null) return;
  const kept = JSON.parse(text) as Kept;
  for (const [path, base] of kept.bases) bases.set(path, base);
  batch(() => {
    [unsaved.value, links.value, done.value, undone.value] = [
      kept.unsaved,
      kept.links,
      kept.done,
      kept.undone,
    ];
    fileChange.value = { paths: [], incomplete: true };
  });
  for (const { actions, label } of kept.queued) void apply(actions, label);
}

function store(key: string, steps: number): void {
  const [back, forward] = [done, undone].map((list) => (steps > 0 ? list.value.slice(-steps) : []));
  const kept: Kept = {
    unsaved: unsaved.value,
    bases: [...bases],
    links: links.value,
    done: back ?? [],
    undone: forward ?? [],
    queued: queued.value.flatMap(({ actions, label }) => (Array.isArray(actions) ? { actions, label } : [])),
  };
  try {
    sessionStorage.setItem(key, JSON.stringify(kept));
  } catch {
    // With no room even for the edits alone, the browser still asks before it leaves the page.
    if (steps > 0) store(key, 0);
    else sessionStorage.removeItem(key);
  }
}

export function keepEdits(): void {
  let key: string | undefined;
  effect(() => {
    if (root.value === "") return;
    // Another workspace may have had this address before.
    if (key === undefined) untracked(() => restore((key = `edits of ${root.value}`)));
    store(key ?? "", STEPS_KEPT);
  });
}
