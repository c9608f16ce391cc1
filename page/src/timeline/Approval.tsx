// What review made of the output, and the user's own verdict on it.
import { signal } from "@preact/signals";

import { StandingBadge } from "../clips/JobMarks";
import { unsaved } from "../edits/texts";
import { JobState, Severity } from "../gen/rigcast/v1/types_pb";
import { addShortcuts } from "../shell/shortcuts";
import { connection } from "../state/connection";
import { notify } from "../state/notices";
import { selectedJob } from "../state/selection";
import { Button } from "../widgets/Button";
import { counted } from "../words";
import { clipStanding, findings, judgedClip, review } from "./review";
import { accept, type Judged, RejectDialog, WaiveDialog, withdraw } from "./verdicts";

const asking = signal<{ verdict: "waive" | "reject"; judged: Judged } | undefined>(undefined);

/** Why no verdict can be given now. */
function hindrance(): string | undefined {
  if (connection.value !== "live") return "The daemon is not running.";
  if (Object.keys(unsaved.value).length > 0)
    return "Save first: a verdict is on the output that the saved files make.";
  if (review.value === undefined) return "The output has not been reviewed yet.";
  return undefined;
}

/** Whether the clip on show has no finding but waived ones. */
function passes(): boolean {
  return findings.value.every(({ diagnostic }) => diagnostic?.severity === Severity.NOTE);
}

function give(verdict: "accept" | "reject" | "withdraw"): void {
  const why = hindrance();
  const judged = { output: review.value?.output ?? "", clip: judgedClip.value, findings: findings.value };
  if (why !== undefined) notify(why, "error");
  else if (verdict === "withdraw") void withdraw(judged);
  else if (verdict === "accept" && passes()) void accept(judged);
  else asking.value = { verdict: verdict === "accept" ? "waive" : verdict, judged };
}

addShortcuts("Timeline", [
  { keys: "Shift+A", does: "Accept", run: () => give("accept") },
  { keys: "Shift+R", does: "Reject", run: () => give("reject") },
]);

function Badges() {
  const job = selectedJob.value;
  if (job?.state === JobState.FAILED) return <span class="badge error">Build failed</span>;
  if (review.value === undefined)
    return <span class="muted">{job?.state === JobState.FRESH ? "Reviewing…" : "Building…"}</span>;
  const { standing, standingReason } = clipStanding.value ?? review.value;
  const passed = passes();
  return (
    <>
      <span class={`badge ${passed ? "ok" : "error"}`}>
        {passed ? "Passes" : counted(findings.value.length, "finding")}
      </span>
      <StandingBadge standing={standing} reason={standingReason} />
      {standing !== "unreviewed" && (
        <Button icon="close" label="Clear the verdict" onClick={() => give("withdraw")} />
      )}
      <span class="muted ellipsis" title={standingReason}>
        {standingReason}
      </span>
    </>
  );
}

/** Apart from the buttons, which come and go with the job. */
export function VerdictDialog() {
  if (asking.value === undefined) return null;
  const Dialog = asking.value.verdict === "waive" ? WaiveDialog : RejectDialog;
  return <Dialog judged={asking.value.judged} onClose={() => (asking.value = undefined)} />;
}

export function Approval() {
  if (selectedJob.value === undefined) return null;
  const why = hindrance();
  return (
    <div class="row grow approval">
      <Badges />
      <Button
        label={why ?? "Accept the clip (Shift+A)"}
        disabled={why !== undefined}
        onClick={() => give("accept")}
      >
        Accept
      </Button>
      <Button
        label={why ?? "Reject frames (Shift+R)"}
        disabled={why !== undefined}
        onClick={() => give("reject")}
      >
        Reject…
      </Button>
    </div>
  );
}
