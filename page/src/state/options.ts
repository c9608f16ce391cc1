// Choices that change what is previewed, and no file.
import { signal } from "@preact/signals";

/** A stack's name, in place of the job's. */
export const stack = signal("");
/** In place of the export rule's level of detail. */
export const lod = signal<number | undefined>(undefined);
/** In place of the export rule's profile; empty for none. */
export const profile = signal<string | undefined>(undefined);
/** Files that stand in for the characters' own. */
export const sourceMesh = signal("");
export const targetMesh = signal("");
/** Shows the travel that a root lock takes out. */
export const ignoreRootLock = signal(false);
