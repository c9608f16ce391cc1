import { batch, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";

import { set } from "../edits/actions";
import { UnsavedMark } from "../edits/SaveBar";
import { apply } from "../edits/store";
import { pathOf, useNames } from "../forms/documents";
import { Select } from "../forms/Select";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";
import { profile, stack } from "../state/options";
import { selectedJob } from "../state/selection";
import { Button } from "../widgets/Button";
import { NameDialog } from "../widgets/NameDialog";

interface Props {
  name: string;
  /** The stack that the clip's export rule names. */
  exported: string | undefined;
}

/** Chooses the stack that is previewed and edited. */
export function StackChooser({ name, exported }: Props) {
  const names = useNames(DocumentKind.STACK);
  const copying = useSignal(false);
  const rule = selectedJob.value?.rule;

  // An undo can take a copy away.
  const isGone = stack.value !== "" && names?.includes(stack.value) === false;
  useEffect(() => void (isGone && choose("")), [isGone]);

  function choose(chosen: string): void {
    batch(() => {
      stack.value = chosen === exported ? "" : chosen;
      profile.value = undefined;
    });
  }
  async function copy(to: string): Promise<void> {
    if (await apply([{ action: { case: "copyStack", value: { from: name, to } } }], `Copy ${name}`))
      choose(to);
  }
  async function adopt(rule: string): Promise<void> {
    const action = set(pathOf(DocumentKind.EXPORT_RULE, rule), ["stack"], name);
    if (await apply([action], `Export with ${name}`)) stack.value = "";
  }

  return (
    <>
      <div class="field">
        <span class="row">
          Stack <UnsavedMark path={pathOf(DocumentKind.STACK, name)} />
        </span>
        <div class="row">
          <Select label="Stack" value={name} options={names ?? []} onChange={choose} />
          <Button icon="copy" label="Copy to a new stack" onClick={() => (copying.value = true)} />
        </div>
      </div>
      {rule && stack.value !== "" && stack.value !== exported && (
        <div class="row">
          <span class="grow muted">The export rule has {exported}.</span>
          <Button onClick={() => void adopt(rule)}>Use this one</Button>
        </div>
      )}
      {copying.value && (
        <NameDialog
          title={`Copy ${name}`}
          submit="Copy"
          taken={names}
          onName={(to) => void copy(to)}
          onClose={() => (copying.value = false)}
        />
      )}
    </>
  );
}
