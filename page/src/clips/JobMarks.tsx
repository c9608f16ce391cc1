// A job's state and its review, each in a few pixels.
import { type Job, JobState, Severity, Verdict } from "../gen/rigcast/v1/types_pb";
import { Icon, type IconName } from "../widgets/Icon";
import { counted } from "../words";
import { useReview } from "./reviews";

const STATES: Partial<Record<JobState, string>> = {
  [JobState.QUEUED]: "queued",
  [JobState.RUNNING]: "running",
  [JobState.FRESH]: "fresh",
  [JobState.FAILED]: "failed",
};

export function StateMark({ job }: { job: Job }) {
  const state = STATES[job.state] ?? "queued";
  const why =
    job.state === JobState.FAILED ? job.diagnostics[0]?.message : job.state !== JobState.FRESH && job.reason;
  return (
    <span
      class={`dot state ${state}`}
      role="img"
      aria-label={state}
      title={why ? `${state}: ${why}` : state}
    />
  );
}

function useVerdict(job: Job): { tone: string; label: string; icon: IconName } | undefined {
  const review = useReview(job);
  if (job.verdict === Verdict.UNSPECIFIED) return undefined;
  if (review?.standing === "rejected")
    return { tone: "error", icon: "close", label: `rejected: ${review.standingReason}` };
  if (job.verdict === Verdict.PASSED)
    return review?.standing === "accepted"
      ? { tone: "ok accepted", icon: "check", label: "accepted" }
      : { tone: "muted", icon: "check", label: "passed review" };
  const findings = review?.findings.filter(({ diagnostic }) => diagnostic?.severity !== Severity.NOTE) ?? [];
  const checks = [...new Set(findings.map(({ check }) => check))].join(", ");
  const label =
    checks === "" ? "failed review" : `failed review, ${counted(findings.length, "finding")}: ${checks}`;
  return { tone: "warn", icon: "alert", label };
}

export function ReviewMark({ job }: { job: Job }) {
  const verdict = useVerdict(job);
  if (verdict === undefined) return <span class="verdict" />;
  return (
    <span class={`verdict ${verdict.tone}`} role="img" aria-label={verdict.label} title={verdict.label}>
      <Icon name={verdict.icon} />
    </span>
  );
}
