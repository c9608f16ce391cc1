// What the page says when it has no daemon.
import { connection } from "../state/connection";
import { Empty } from "../widgets/Empty";

function Advice() {
  return connection.value === "refused" ? (
    <span>
      Run <code>rigcast open</code> in the workspace for an address with the current token.
    </span>
  ) : (
    <span>
      Run <code>rigcast watch</code> in the workspace, and this page carries on by itself.
    </span>
  );
}

const TITLES = { lost: "The daemon is not running.", refused: "The daemon does not take this page's token." };

/** Over a page that has been live, which keeps its view and unsaved edits. */
export function OfflineBanner() {
  const state = connection.value;
  if (state === "live" || state === "connecting") return null;
  return (
    <div class="banner row wrap" role="alert">
      <strong>{TITLES[state]}</strong>
      <Advice />
      <span class="muted">What you change meanwhile is kept, and takes effect when it is back.</span>
    </div>
  );
}

/** In place of a page that has never been live. */
export function Gate() {
  const state = connection.value;
  return (
    <div class="gate">
      {state === "live" || state === "connecting" ? (
        <Empty title="Connecting…" />
      ) : (
        <Empty title={TITLES[state]}>
          <Advice />
        </Empty>
      )}
    </div>
  );
}
