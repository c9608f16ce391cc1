// A job's state and its review, each in a few pixels.
import { type Job, JobState, type ReviewSummary } from "../gen/rigcast/v1/types_pb";
import { Icon } from "../widgets/Icon";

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

const STANDING_TONES: Record<string, string> = { accepted: "ok", stale: "warn", rejected: "error" };

/** What a person last said of the motion, if anyone has. */
export function StandingBadge({ standing, reason }: { standing: string; reason?: string }) {
  if (!(standing in STANDING_TONES)) return null;
  return (
    <span class={`badge standing ${STANDING_TONES[standing]}`} title={reason}>
      {standing}
    </span>
  );
}

/** The figure that is furthest over its limit, or nearest to it. */
export function WorstFigure({ job, review }: { job: Job; review?: ReviewSummary }) {
  if (job.state === JobState.FAILED) return <span class="error">does not build</span>;
  if (review === undefined) return null;
  const fails = review.score > 1;
  return (
    <span
      class={`ellipsis ${fails ? "error" : "muted"}`}
      title={`${review.figure}, which is ${review.score.toFixed(1)} times its limit`}
    >
      {review.figure}
    </span>
  );
}

/** What a person last said of the motion, or else whether it passes the checks. */
export function ReviewMark({ review }: { review?: ReviewSummary }) {
  if (review === undefined) return null;
  if (review.standing in STANDING_TONES) return <StandingBadge standing={review.standing} />;
  const fails = review.score > 1;
  return (
    <span
      class={fails ? "error" : "muted"}
      role="img"
      aria-label={`${fails ? "fails" : "passes"} the checks`}
    >
      <Icon name={fails ? "alert" : "check"} />
    </span>
  );
}
