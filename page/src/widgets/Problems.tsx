import { type Diagnostic, Severity } from "../gen/rigcast/v1/types_pb";
import { Icon } from "./Icon";

const TONES: Partial<Record<Severity, string>> = { [Severity.ERROR]: "error", [Severity.WARNING]: "warn" };

function placeOf({ file, range }: Diagnostic): string {
  return range?.start ? `${file}:${range.start.line + 1}:${range.start.column + 1}` : file;
}

/** Diagnostics, each with its file and line. */
export function Problems({ problems }: { problems: readonly Diagnostic[] }) {
  if (problems.length === 0) return null;
  return (
    <ul class="problems">
      {problems.map((problem, index) => (
        <li key={index}>
          <span class={TONES[problem.severity] ?? "muted"}>
            <Icon name={problem.severity in TONES ? "alert" : "info"} />
          </span>
          <div>
            {problem.message}
            {problem.file !== "" && <div class="mono muted">{placeOf(problem)}</div>}
          </div>
        </li>
      ))}
    </ul>
  );
}
