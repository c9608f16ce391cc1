// The review of the output on show, and the frames that the user has marked in it.
import { equals } from "@bufbuild/protobuf";
import { computed, effect, signal } from "@preact/signals";

import { client } from "../client";
import { type Finding, FindingSchema, type Review, Severity, Verdict } from "../gen/rigcast/v1/types_pb";
import { connection } from "../state/connection";
import { frame } from "../state/playback";
import { scene } from "../state/scene";
import { selectedJob, subject } from "../state/selection";

/** Both ends are included. */
export interface Frames {
  first: number;
  last: number;
}

const latest = signal<Review | undefined>(undefined);

export const review = computed(() =>
  latest.value?.output === selectedJob.value?.output ? latest.value : undefined,
);
/** Those of the clip on show. */
export const findings = computed(
  () => review.value?.findings.filter(({ clip }) => clip === "" || clip === scene.value?.clip) ?? [],
);
export const rejections = computed(
  () => review.value?.rejections.filter(({ clip }) => clip === scene.value?.clip) ?? [],
);
/** Where the output holds several clips, the verdict on the one on show. */
export const clipStanding = computed(() =>
  review.value?.clips.find(({ clip }) => clip === scene.value?.clip),
);
/** The clip that a verdict is given on; empty where the output holds no other. */
export const judgedClip = computed(() => (review.value?.clips.length ? (scene.value?.clip ?? "") : ""));
const opened = signal<Finding | undefined>(undefined);
/** The one whose message is shown, for as long as the review has it. */
export const openFinding = computed(() =>
  findings.value.find((finding) => opened.value && equals(FindingSchema, finding, opened.value)),
);

export function showFinding(finding: Finding | undefined): void {
  opened.value = finding;
}

export const marked = signal<Frames | undefined>(undefined);

export function isWaived(finding: Finding): boolean {
  return finding.diagnostic?.severity === Severity.NOTE;
}

export function mark(one: number, other: number): void {
  marked.value = { first: Math.min(one, other), last: Math.max(one, other) };
}

export function markFromHere(): void {
  mark(frame.value, Math.max(marked.value?.last ?? 0, frame.value));
}

export function markToHere(): void {
  mark(Math.min(marked.value?.first ?? 0, frame.value), frame.value);
}

export function followReview(): void {
  effect(() => {
    void subject.value;
    marked.value = undefined;
  });
  effect(() => {
    const job = selectedJob.value;
    if (job === undefined || connection.value !== "live") return;
    if (job.verdict === Verdict.UNSPECIFIED) return void (latest.value = undefined);
    const stop = new AbortController();
    // A call that fails has lost the daemon, and is made again when that is back.
    client.listReviews({ selection: { outputs: [job.output] } }, { signal: stop.signal }).then(
      ({ reviews }) => (latest.value = reviews[0]),
      () => undefined,
    );
    return () => stop.abort();
  });
}
