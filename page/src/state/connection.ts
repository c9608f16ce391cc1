// Follows the daemon's events, and finds it again when it has gone.
import { Code, ConnectError } from "@connectrpc/connect";
import { batch, signal } from "@preact/signals";

import { client } from "../client";
import type { SubscribeResponse } from "../gen/rigcast/v1/rigcast_pb";
import type { Diagnostic, Job, Totals } from "../gen/rigcast/v1/types_pb";
import { diagnostics, fileChange, jobs, root, totals } from "./workspace";

/** `refused`: a daemon answers, but does not take our token. */
export const connection = signal<"connecting" | "live" | "lost" | "refused">("connecting");

const RETRY_MS = 1000;
/** A large build sends hundreds of events a second, and each redraws the lists. */
const PUBLISH_MS = 100;

/** The state of one stream, passed on to the signals in batches. */
class Mirror {
  private readonly jobs = new Map<string, Job>();
  private readonly diagnostics = new Map<string, Diagnostic[]>();
  private totals: Totals | undefined;
  private timer: number | undefined;

  apply({ event }: SubscribeResponse): void {
    switch (event.case) {
      case "resync":
        this.stop();
        this.jobs.clear();
        this.diagnostics.clear();
        return;
      case "snapshot":
        for (const job of event.value.jobs) this.jobs.set(job.output, job);
        for (const one of event.value.diagnostics) {
          this.diagnostics.set(one.file, [...(this.diagnostics.get(one.file) ?? []), one]);
        }
        if (!event.value.last) return;
        this.totals = event.value.totals;
        batch(() => {
          this.publish();
          connection.value = "live";
          fileChange.value = { paths: [], incomplete: true };
        });
        return;
      case "files":
        fileChange.value = event.value;
        return;
      case "jobs":
        for (const job of event.value.removed) this.jobs.delete(job.output);
        for (const job of event.value.jobs) this.jobs.set(job.output, job);
        break;
      case "diagnostics":
        if (event.value.diagnostics.length === 0) this.diagnostics.delete(event.value.file);
        else this.diagnostics.set(event.value.file, event.value.diagnostics);
        break;
      case "totals":
        this.totals = event.value;
        break;
      default:
        return;
    }
    this.timer ??= window.setTimeout(() => this.publish(), PUBLISH_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private publish(): void {
    this.stop();
    batch(() => {
      jobs.value = new Map(this.jobs);
      diagnostics.value = new Map(this.diagnostics);
      totals.value = this.totals;
    });
  }
}

export async function stayConnected(): Promise<never> {
  for (;;) {
    const mirror = new Mirror();
    try {
      root.value = (await client.getStatus({})).workspace;
      for await (const response of client.subscribe({})) mirror.apply(response);
      connection.value = "lost";
    } catch (error) {
      connection.value = ConnectError.from(error).code === Code.Unauthenticated ? "refused" : "lost";
    }
    mirror.stop();
    await new Promise((wake) => setTimeout(wake, RETRY_MS));
  }
}
