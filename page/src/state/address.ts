// Keeps the subject in the page's address, so that a reload stays on it, and chooses one where there is none.
import { effect } from "@preact/signals";

import type { Job } from "../gen/rigcast/v1/types_pb";
import { selectedJob, type Subject, subject } from "./selection";
import { jobs, totals } from "./workspace";

function subjectInAddress(): Subject | undefined {
  const { output, clip = "", motion, rig } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (output) return { kind: "job", output, clip };
  return motion && rig ? { kind: "builtIn", motion, rig } : undefined;
}

function addressOf(shown: Subject): string {
  const keys = Object.entries(shown).filter(([key, value]) => key !== "kind" && value !== "");
  return `#${new URLSearchParams(keys).toString()}`;
}

export function followAddress(): void {
  subject.value = subjectInAddress();
  addEventListener("hashchange", () => (subject.value = subjectInAddress()));
  effect(() => {
    if (subject.value) history.replaceState(null, "", addressOf(subject.value));
  });

  let lastJob: Job | undefined;
  effect(() => {
    const shown = subject.value;
    lastJob = selectedJob.value ?? lastJob;
    if (selectedJob.value || shown?.kind === "builtIn") return;
    const all = [...jobs.value.values()].sort((one, other) => (one.output < other.output ? -1 : 1));
    // An export rule may have renamed the output. One that was on show and is gone stays, with its error.
    const renamed = all.find(
      (job) => job.target === lastJob?.target && job.clips[0]?.name === lastJob.clips[0]?.name,
    );
    const first =
      shown === undefined || (lastJob === undefined && totals.value?.settled) ? all[0] : undefined;
    const job = renamed ?? first;
    if (job) subject.value = { kind: "job", output: job.output, clip: "" };
  });
}
