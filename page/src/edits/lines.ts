// Compares texts a line at a time.
import { diffComm } from "node-diff3";

import { REMOVED } from "./texts";

export interface DiffLine {
  kind: "same" | "removed" | "added" | "gap";
  text: string;
}

const CONTEXT = 2;

/** Each keeps its line ending. */
function linesOf(text: string): string[] {
  return text === REMOVED ? [] : (text.match(/[^\n]*\n|[^\n]+/g) ?? []);
}

/** The lines that differ, with a few around them. */
export function difference(before: string, after: string): DiffLine[] {
  const mark = (kind: DiffLine["kind"], lines: string[]) =>
    lines.map((line) => ({ kind, text: line.trimEnd() }));
  const parts = diffComm(linesOf(before), linesOf(after));
  return parts.flatMap((part, index) => {
    if (part.common === undefined) return [...mark("removed", part.buffer1), ...mark("added", part.buffer2)];
    const same = mark("same", part.common);
    if (index === 0) return same.slice(-CONTEXT);
    if (index === parts.length - 1) return same.slice(0, CONTEXT);
    if (same.length <= 2 * CONTEXT + 1) return same;
    return [...same.slice(0, CONTEXT), ...mark("gap", [""]), ...same.slice(-CONTEXT)];
  });
}
