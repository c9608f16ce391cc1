// For actions in which the daemon decides something.
import { type Diagnostic, Severity } from "../gen/rigcast/v1/types_pb";
import { notify } from "../state/notices";
import type { Action } from "./actions";
import { apply } from "./store";

const MOST_LINES = 6;

/** Says what was done and what to look out for. */
export function tell(lines: readonly string[], hasWarnings: boolean): void {
  const more = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more`] : [];
  notify([...lines.slice(0, MOST_LINES), ...more].join("\n"), hasWarnings ? "error" : "ok");
}

/** Resolves to whether it was done. `nothing` is said where it changed no file. */
export async function applyAndTell(
  action: Action["action"],
  label: string,
  nothing = label,
): Promise<boolean> {
  const reply = await apply([{ action }], label);
  if (reply === undefined) return false;
  const lines = [
    ...reply.diagnostics.map(({ file, message }) => `${file ? `${file}: ` : ""}${message}`),
    ...reply.summary,
  ];
  const isNothing = reply.drafts.length === 0 && reply.diagnostics.length === 0;
  tell(isNothing ? [nothing] : lines.length > 0 ? lines : [label], hasTrouble(reply.diagnostics));
  return true;
}

export function hasTrouble(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity !== Severity.NOTE);
}
