import "./edits.css";

import { effect, signal } from "@preact/signals";

import { addShortcuts } from "../shell/shortcuts";
import { Button } from "../widgets/Button";
import { counted } from "../words";
import { Changes } from "./Changes";
import { done, undone } from "./history";
import { redo, save, undo } from "./store";
import { conflicts, unsaved } from "./texts";

const reviewing = signal(false);

effect(() => {
  if (Object.keys(unsaved.value).length === 0) reviewing.value = false;
});

/** Saves, or else shows the conflict that is in the way. Resolves to whether all is saved. */
export async function saveEdits(): Promise<boolean> {
  // What is being typed becomes an edit when its field loses the focus.
  const focused = document.activeElement;
  if (focused instanceof HTMLInputElement) {
    focused.blur();
    focused.focus();
  }
  const saved = await save();
  if (Object.keys(conflicts.peek()).length > 0) reviewing.value = true;
  return saved === true;
}

addShortcuts("Edits", [
  { keys: "Ctrl+S", does: "Save", run: () => void saveEdits(), whileTyping: true },
  { keys: "Ctrl+Z", does: "Undo", run: undo },
  { keys: "Ctrl+Shift+Z", does: "Redo", run: redo },
  { keys: "Ctrl+Y", does: "Redo", run: redo },
]);

export function SaveBar() {
  const files = Object.keys(unsaved.value).length;
  const clashes = Object.keys(conflicts.value).length;
  const [back, forward] = [done.value.at(-1), undone.value.at(-1)];
  const review = () => (reviewing.value = true);
  return (
    <div class="row" role="group" aria-label="Edits">
      <span class="row" role="status">
        {clashes > 0 ? (
          <Button icon="alert" tone="danger" onClick={review}>
            {counted(clashes, "file")} changed elsewhere
          </Button>
        ) : files > 0 ? (
          <Button tone="quiet" label="Show what will be written" onClick={review}>
            <span class="dot unsaved-dot" />
            {counted(files, "unsaved file")}
          </Button>
        ) : (
          back && <span class="muted">Saved</span>
        )}
      </span>
      <Button icon="undo" label={back ? `Undo: ${back.label}` : "Undo"} disabled={!back} onClick={undo} />
      <Button
        icon="redo"
        label={forward ? `Redo: ${forward.label}` : "Redo"}
        disabled={!forward}
        onClick={redo}
      />
      <Button
        tone={files > 0 ? "primary" : undefined}
        label="Ctrl+S"
        disabled={files === 0}
        onClick={() => void saveEdits()}
      >
        Save
      </Button>
      {reviewing.value && (
        <Changes onSave={() => void saveEdits()} onClose={() => (reviewing.value = false)} />
      )}
    </div>
  );
}

/** A dot, for as long as a document has unsaved edits. */
export function UnsavedMark({ path }: { path: string }) {
  if (!(path in unsaved.value)) return null;
  return <span class="dot unsaved-dot" role="img" aria-label="Unsaved" title={`${path} has unsaved edits`} />;
}
