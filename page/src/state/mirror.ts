// The daemon's state, as one stream of its events tells it.
import { batch, signal } from "@preact/signals";

import type { SubscribeResponse } from "../gen/rigcast/v1/rigcast_pb";
import type { Diagnostic, Job, Totals } from "../gen/rigcast/v1/types_pb";
import { diagnostics, fileChange, jobs, root, totals } from "./workspace";

/** `refused`: a daemon answers, but does not take our token. */
export type Connection = "connecting" | "live" | "lost" | "refused";
export const connection = signal<Connection>("connecting");

/** A large build sends hundreds of events a second, and each redraws the lists. */
const PUBLISH_MS = 100;

/** All that a tab needs in order to join a stream half way. */
export interface State {
  connection: Connection;
  root: string;
  jobs: Map<string, Job>;
  diagnostics: Map<string, Diagnostic[]>;
  totals?: Totals;
}

export function emptyState(): State {
  return { connection: "connecting", root: "", jobs: new Map(), diagnostics: new Map() };
}

/** Passes the state on to the signals in batches. */
export class Mirror {
  state = emptyState();
  private timer: number | undefined;

  /** The last view stays on show until there is a live one. */
  replace(state: State): void {
    this.state = state;
    this.stop();
    if (state.connection === "live") this.goLive();
    else if (state.connection !== "connecting") connection.value = state.connection;
  }

  apply({ event }: SubscribeResponse): void {
    const { state } = this;
    switch (event.case) {
      case "resync":
        return this.replace({ ...emptyState(), root: state.root });
      case "snapshot":
        for (const job of event.value.jobs) state.jobs.set(job.output, job);
        for (const one of event.value.diagnostics) {
          state.diagnostics.set(one.file, [...(state.diagnostics.get(one.file) ?? []), one]);
        }
        if (event.value.last) this.replace({ ...state, totals: event.value.totals, connection: "live" });
        return;
      case "files":
        fileChange.value = event.value;
        return;
      case "jobs":
        for (const job of event.value.removed) state.jobs.delete(job.output);
        for (const job of event.value.jobs) state.jobs.set(job.output, job);
        break;
      case "diagnostics":
        if (event.value.diagnostics.length === 0) state.diagnostics.delete(event.value.file);
        else state.diagnostics.set(event.value.file, event.value.diagnostics);
        break;
      case "totals":
        state.totals = event.value;
        break;
      default:
        return;
    }
    this.timer ??= window.setTimeout(() => this.publish(), PUBLISH_MS);
  }

  private goLive(): void {
    batch(() => {
      this.publish();
      root.value = this.state.root;
      connection.value = "live";
      fileChange.value = { paths: [], incomplete: true };
    });
  }

  private stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private publish(): void {
    this.stop();
    batch(() => {
      jobs.value = new Map(this.state.jobs);
      diagnostics.value = new Map(this.state.diagnostics);
      totals.value = this.state.totals;
    });
  }
}
