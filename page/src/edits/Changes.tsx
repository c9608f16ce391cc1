// What saving would write, and what to do about a file that was changed elsewhere.
import { Button } from "../widgets/Button";
import { Dialog } from "../widgets/Dialog";
import { difference } from "./lines";
import { discard, resolve } from "./store";
import { bases, type Conflict, conflicts, linkedTo, REMOVED, unsaved } from "./texts";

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

function Clashes({ path, conflict: { clashes, text } }: { path: string; conflict: Conflict }) {
  const whole =
    text === REMOVED
      ? "The file was deleted elsewhere."
      : unsaved.value[path] === REMOVED
        ? "You deleted the file, and it was changed elsewhere."
        : "The file was changed elsewhere, and is not TOML just now.";
  return (
    <>
      {clashes.length === 0 && <p>{whole}</p>}
      {clashes.map(({ key, ours, theirs }) => (
        <p key={key}>
          <code>{key}</code> is {ours ? <span class="mono">{ours}</span> : "removed"} here, and{" "}
          {theirs ? <span class="mono">{theirs}</span> : "removed"} there.
        </p>
      ))}
      <div class="row">
        <Button onClick={() => resolve(path, true)}>Keep mine</Button>
        <Button onClick={() => resolve(path, false)}>Keep theirs</Button>
        {clashes.length > 0 && <span class="muted">Either way, all other changes of both are kept.</span>}
      </div>
    </>
  );
}

function Change({ path, text }: { path: string; text: string }) {
  const base = bases.get(path)?.text ?? REMOVED;
  const conflict = conflicts.value[path];
  const linked = linkedTo(path);
  return (
    <section class="change" aria-label={path}>
      <header class="row">
        <h3 class="mono ellipsis">{path}</h3>
        {base === REMOVED && <span class="badge ok">new</span>}
        {text === REMOVED && <span class="badge error">deleted</span>}
        {conflict && <span class="badge error">changed elsewhere</span>}
        <span class="grow" />
        <Button label={linked.join("\n")} onClick={() => discard(path)}>
          {linked.length > 1 ? `Discard, in all ${linked.length} files` : "Discard"}
        </Button>
      </header>
      {conflict && <Clashes path={path} conflict={conflict} />}
      <div class="diffs">
        <Diff caption={conflict && "Yours, unsaved"} before={base} after={text} />
        {conflict && <Diff caption="Made elsewhere" before={base} after={conflict.text} />}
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
