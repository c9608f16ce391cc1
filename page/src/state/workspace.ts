// The daemon's view of the workspace. `connection.ts` keeps it current.
import { signal } from "@preact/signals";

import type { Diagnostic, Job, Totals } from "../gen/rigcast/v1/types_pb";

/** The workspace's folder, as an absolute path. */
export const root = signal("");
/** By output, in no order. */
export const jobs = signal<ReadonlyMap<string, Job>>(new Map());
/** By file. A job carries its own. */
export const diagnostics = signal<ReadonlyMap<string, Diagnostic[]>>(new Map());
/** Unset until the first snapshot has come. */
export const totals = signal<Totals | undefined>(undefined);

export interface FileChange {
  paths: readonly string[];
  /** Any other file may have changed too, as after a reconnection. */
  incomplete: boolean;
}

/** The latest change on disk. Read it in an effect to run again on every save. */
export const fileChange = signal<FileChange>({ paths: [], incomplete: true });
