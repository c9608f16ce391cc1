// The list's rows: each clip of each job.
import { batch, computed, signal } from "@preact/signals";

import { matcher } from "../forms/Search";
import { type ClipRef, type Job, JobState, type ReviewSummary } from "../gen/rigcast/v1/types_pb";
import { jobs } from "../state/workspace";

/** What does not change while a job is built. */
export interface Row {
  id: string;
  output: string;
  /** Empty for a job with no clips, which writes the character alone. */
  clip: string;
  /** Among its job's clips. */
  place: number;
  target: string;
  /** All that a search looks in. */
  text: string;
}

function rowsOf({ output, target, rule, clips }: Job): Row[] {
  return (clips.length > 0 ? clips : [{ name: "", file: "" }]).map(({ name, file }, place) => ({
    id: `${output}\n${name}`,
    output,
    clip: name,
    place,
    target,
    text: [name, target, rule, output, file].join("\n"),
  }));
}

function hasSameRows(job: Job, old: Job | undefined): boolean {
  if (job === old) return true;
  if (job.target !== old?.target || job.rule !== old.rule || job.clips.length !== old.clips.length)
    return false;
  const isSame = (clip: ClipRef, other?: ClipRef) => clip.name === other?.name && clip.file === other.file;
  return job.clips.every((clip, index) => isSame(clip, old.clips[index]));
}

const { compare } = new Intl.Collator("en", { numeric: true });

let sorted = { jobs: new Map() as ReadonlyMap<string, Job>, rows: [] as readonly Row[] };

/** A build changes states ten times a second, and rarely the rows, so they are sorted only then. */
export const rows = computed(() => {
  const all = [...jobs.value.values()];
  const unchanged =
    all.length === sorted.jobs.size && all.every((job) => hasSameRows(job, sorted.jobs.get(job.output)));
  const order = (a: Row, b: Row) =>
    Number(!a.clip) - Number(!b.clip) ||
    compare(a.clip, b.clip) ||
    compare(a.target, b.target) ||
    compare(a.output, b.output);
  sorted = { jobs: jobs.value, rows: unchanged ? sorted.rows : all.flatMap(rowsOf).sort(order) };
  return sorted.rows;
});

export const targets = computed(() => [...new Set(rows.value.map(({ target }) => target))].sort(compare));

/** A row's job as it now is, and what review made of the row's own clip. */
export function standingOf({ output, place }: Row): { job?: Job; review?: ReviewSummary } {
  const job = jobs.value.get(output);
  return { job, review: job?.clips[place]?.review ?? job?.review };
}

const hasStanding = (standing: string) => (_: Job, review?: ReviewSummary) => review?.standing === standing;

export const STATES = {
  Building: ({ state }) => state === JobState.QUEUED || state === JobState.RUNNING,
  "Failed to build": ({ state }) => state === JobState.FAILED,
  "Failed review": (_, review) => (review?.score ?? 0) > 1,
  "Passed review": (_, review) => review !== undefined && review.score <= 1,
  Stale: hasStanding("stale"),
  Rejected: hasStanding("rejected"),
  Accepted: hasStanding("accepted"),
  Unreviewed: hasStanding("unreviewed"),
} satisfies Record<string, (job: Job, review?: ReviewSummary) => boolean>;

export type State = keyof typeof STATES;

function isIn(state: State, row: Row): boolean {
  const { job, review } = standingOf(row);
  return job !== undefined && STATES[state](job, review);
}

export const stateCounts = computed(() => {
  const count = (state: State) => rows.value.reduce((sum, row) => sum + Number(isIn(state, row)), 0);
  return Object.fromEntries((Object.keys(STATES) as State[]).map((state) => [state, count(state)]));
});

export const search = signal("");
/** Empty for all. */
export const wantedTarget = signal("");
export const wantedState = signal<State | "">("");
export const worstFirst = signal(false);

/** With no state, shows all rows. */
export function showOnly(state: State | ""): void {
  batch(() => {
    search.value = wantedTarget.value = "";
    wantedState.value = state;
    worstFirst.value ||= state !== "";
  });
}

const found = computed(() => {
  const [matches, target] = [matcher(search.value), wantedTarget.value];
  return rows.value.filter((row) => (target === "" || row.target === target) && matches(row.text));
});

/** A clip that does not build is worse than any that does. */
function scoreOf(row: Row): number {
  const { job, review } = standingOf(row);
  return job?.state === JobState.FAILED ? Number.MAX_VALUE : (review?.score ?? -1);
}

export const shown = computed(() => {
  const state = wantedState.value;
  const wanted = state === "" ? found.value : found.value.filter((row) => isIn(state, row));
  if (!worstFirst.value) return wanted;
  const scored = wanted.map((row) => ({ row, score: scoreOf(row) }));
  return scored.sort((a, b) => b.score - a.score).map(({ row }) => row);
});
