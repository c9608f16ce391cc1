// The list's rows: each clip of each job.
import { computed, signal } from "@preact/signals";

import { matcher } from "../forms/Search";
import { type ClipRef, type Job, JobState, Verdict } from "../gen/rigcast/v1/types_pb";
import { jobs } from "../state/workspace";

/** What does not change while a job is built. */
export interface Row {
  id: string;
  output: string;
  /** Empty for a job with no clips, which writes the character alone. */
  clip: string;
  target: string;
  /** All that a search looks in. */
  text: string;
}

function rowsOf({ output, target, rule, clips }: Job): Row[] {
  return (clips.length > 0 ? clips : [{ name: "", file: "" }]).map(({ name, file }) => ({
    id: `${output}\n${name}`,
    output,
    clip: name,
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

export const STATES: Record<string, (job: Job) => boolean> = {
  Building: ({ state }) => state === JobState.QUEUED || state === JobState.RUNNING,
  Fresh: ({ state }) => state === JobState.FRESH,
  Failed: ({ state }) => state === JobState.FAILED,
  "Passed review": ({ verdict }) => verdict === Verdict.PASSED,
  "Failed review": ({ verdict }) => verdict === Verdict.FAILED,
};

export const search = signal("");
/** Empty for all. */
export const wantedTarget = signal("");
/** A key of `STATES`, or empty for all. */
export const wantedState = signal("");

const found = computed(() => {
  const [matches, target] = [matcher(search.value), wantedTarget.value];
  return rows.value.filter((row) => (target === "" || row.target === target) && matches(row.text));
});

export const shown = computed(() => {
  const isWanted = STATES[wantedState.value];
  if (isWanted === undefined) return found.value;
  return found.value.filter(({ output }) => {
    const job = jobs.value.get(output);
    return job !== undefined && isWanted(job);
  });
});
