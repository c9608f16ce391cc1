// What saving would write, and what to do about a file that was changed elsewhere.
import { Button } from "../widgets/Button";
import { Dialog } from "../widgets/Dialog";
import { difference } from "./lines";
import { discard, merge, mergeOf } from "./store";
import { bases, conflicts, unsaved } from "./texts";

const SIGNS = { same: " ", removed: "-", added: "+", gap: "⋯" };

function Diff({ caption, before, after }: { caption?: string; before: string; after: string }) {
  return (
    <figure class="diff">
      {caption && <figcaption class="muted">{caption}</figcaption>}
      <pre class="mono" tabIndex={0}>
        {difference(before, after).map(({ kind, text }, index) => (
          <div key={index} class={kind}>{`${SIGNS[kind]} ${text}`}</div>
        ))}
      </pre>
    </figure>
  );
}

function Change({ path, text }: { path: string; text: string }) {
  const base = bases.get(path);
  const theirs = conflicts.value[path];
  const canMerge = mergeOf(path) !== undefined;
  return (
    <section class="change" aria-label={path}>
      <header class="row">
        <h3 class="mono ellipsis">{path}</h3>
        {base?.version === "" && <span class="badge ok">new</span>}
        {theirs && <span class="badge error">{theirs.version ? "changed" : "deleted"} elsewhere</span>}
        <span class="grow" />
        {canMerge && (
          <Button tone="primary" onClick={() => merge(path)}>
            Keep both
          </Button>
        )}
        <Button onClick={() => discard(path)}>{theirs ? "Discard mine" : "Discard"}</Button>
      </header>
      {theirs && !canMerge && (
        <p class="muted">
          Both changes touch the same lines. Discard yours, and make it again on the new file.
        </p>
      )}
      <div class="diffs">
        <Diff caption={theirs && "Yours, unsaved"} before={base?.text ?? ""} after={text} />
        {theirs && <Diff caption="Made elsewhere" before={base?.text ?? ""} after={theirs.text} />}
      </div>
    </section>
  );
}

export function Changes({ onSave, onClose }: { onSave: () => void; onClose: () => void }) {
  const blocked = Object.keys(conflicts.value).length > 0;
  return (
    <Dialog
      title="Unsaved edits"
      live
      wide
      onClose={onClose}
      submit="Save"
      onSubmit={blocked ? undefined : onSave}
    >
      {/* It takes the focus, which would else start on a button that discards. */}
      <p class="lead" tabIndex={-1} autofocus>
        {blocked
          ? "Saving now would overwrite a change made elsewhere, so nothing is saved until you choose."
          : "Saving changes these lines."}
      </p>
      {Object.entries(unsaved.value).map(([path, text]) => (
        <Change key={path} path={path} text={text} />
      ))}
    </Dialog>
  );
}
