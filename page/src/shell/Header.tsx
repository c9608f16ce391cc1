import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

import { showOnly, stateCounts } from "../clips/rows";
import { connection } from "../state/connection";
import { diagnostics, root, totals } from "../state/workspace";
import { Button } from "../widgets/Button";
import { Dialog } from "../widgets/Dialog";
import { Problems } from "../widgets/Problems";
import { counted } from "../words";
import { shortcutListOpen } from "./ShortcutList";

const CONCERNS = [
  ["Failed review", "failed review"],
  ["Rejected", "rejected"],
  ["Stale", "stale"],
] as const;

function BuildState() {
  const now = totals.value;
  const needsLook = CONCERNS.some(([state]) => (stateCounts.value[state] ?? 0) > 0);
  const unreviewed = now ? now.fresh - now.reviewPassed - now.reviewFailed : 0;
  const [tone, text] =
    connection.value !== "live" || now === undefined
      ? ["warn", "Offline"]
      : !now.settled
        ? ["warn", `Building, ${(now.queued + now.running).toLocaleString("en")} to go`]
        : now.failed > 0
          ? ["error", `${counted(now.failed, "output")} failed`]
          : unreviewed > 0
            ? ["warn", `Reviewing, ${unreviewed.toLocaleString("en")} to go`]
            : [needsLook ? "warn" : "ok", `${counted(now.fresh, "output")} fresh`];
  return (
    <span class="row muted build-state" data-testid="build-state">
      <span class={`dot ${tone}`} />
      {text}
    </span>
  );
}

/** What needs a look, each a button that lists those clips. */
function ReviewState() {
  return CONCERNS.map(([state, caption]) => {
    const count = stateCounts.value[state] ?? 0;
    return (
      count > 0 && (
        <Button key={state} tone={state === "Stale" ? "quiet" : "danger"} onClick={() => showOnly(state)}>
          {count.toLocaleString("en")} {caption}
        </Button>
      )
    );
  });
}

function WorkspaceProblems() {
  const open = useSignal(false);
  const { errors = 0, warnings = 0 } = totals.value ?? {};
  if (errors + warnings === 0) return null;
  const problems = [...diagnostics.value.values()].flat().sort((a, b) => a.severity - b.severity);
  return (
    <>
      <Button icon="alert" tone={errors > 0 ? "danger" : "quiet"} onClick={() => (open.value = true)}>
        {errors > 0 ? counted(errors, "error") : counted(warnings, "warning")}
      </Button>
      {open.value && (
        <Dialog title="Problems in the workspace" wide onClose={() => (open.value = false)}>
          <Problems problems={problems} />
        </Dialog>
      )}
    </>
  );
}

export function Header({ children }: { children?: ComponentChildren }) {
  const folder = root.value.split(/[\\/]/).at(-1);
  useEffect(() => void (document.title = `${folder} · rigcast`), [folder]);
  return (
    <header class="header row">
      <h1 class="row">
        <img src="icon.svg" alt="" width="18" height="18" />
        rigcast
      </h1>
      <span class="muted ellipsis" title={root.value}>
        {folder}
      </span>
      <BuildState />
      <ReviewState />
      <WorkspaceProblems />
      <span class="grow" />
      {children}
      <Button
        icon="keyboard"
        label="Keyboard shortcuts (?)"
        onClick={() => (shortcutListOpen.value = true)}
      />
    </header>
  );
}
