import { distinct, errorsOf } from "../forms/documents";
import type { Diagnostic } from "../gen/rigcast/v1/types_pb";
import { log } from "../state/scene";
import { Problems } from "../widgets/Problems";
import { Section } from "../widgets/Section";
import { counted } from "../words";

/** What the latest solve said, and what is wrong with the stack under its other profiles. Errors open it. */
export function Log({ ofStack }: { ofStack: readonly Diagnostic[] }) {
  const lines = distinct([...ofStack, ...log.value]);
  const errors = errorsOf(lines).length;
  const count =
    errors > 0 ? (
      <span class="badge error">{counted(errors, "error")}</span>
    ) : (
      <span class="muted">{lines.length === 0 ? "Nothing to report" : counted(lines.length, "message")}</span>
    );
  return (
    <div class="log" role="log">
      <Section key={String(errors > 0)} closed={errors === 0} title="Output log" actions={count}>
        <Problems problems={lines} />
      </Section>
    </div>
  );
}
