// The reviews of the rows in sight, fetched together.
import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";

import { allPages, client } from "../client";
import { type Job, type Review, Verdict } from "../gen/rigcast/v1/types_pb";
import { fileChange } from "../state/workspace";

/** Long enough for the rows that a scroll only passes to be gone again. */
const GATHER_MS = 150;

const reviews = signal<ReadonlyMap<string, Review>>(new Map());
/** One for each row in sight, since several rows can share an output. */
const inSight = new Set<{ output: string }>();
let timer: number | undefined;

async function fetchInSight(): Promise<void> {
  const outputs = [...new Set([...inSight].map(({ output }) => output))];
  if (outputs.length === 0) return;
  const pages = await allPages((page) => client.listReviews({ selection: { outputs }, ...page }));
  reviews.value = new Map(pages.flatMap((page) => page.reviews).map((review) => [review.output, review]));
}

export function useReview(job: Job): Review | undefined {
  const isReviewed = job.verdict !== Verdict.UNSPECIFIED;
  useEffect(() => {
    if (!isReviewed) return;
    const entry = { output: job.output };
    inSight.add(entry);
    timer ??= window.setTimeout(() => {
      timer = undefined;
      // The job's own verdict stands in, and the page says elsewhere that the daemon is gone.
      fetchInSight().catch(() => undefined);
    }, GATHER_MS);
    return () => void inSight.delete(entry);
  }, [job, fileChange.value]);
  return isReviewed ? reviews.value.get(job.output) : undefined;
}
