// Accepts and rejects an output. Each writes its file under configs/approvals at once.
import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";

import type { Action } from "../edits/actions";
import { applyAndSave } from "../edits/store";
import type { Finding } from "../gen/rigcast/v1/types_pb";
import { notify } from "../state/notices";
import { frame, lastFrame } from "../state/playback";
import { Check } from "../widgets/Check";
import { Dialog } from "../widgets/Dialog";
import { Problems } from "../widgets/Problems";
import { TextField } from "../widgets/TextField";
import { marked } from "./review";

/** What a verdict is on. It is fixed when a dialog opens, since a rebuild takes the review away for a moment. */
export interface Judged {
  output: string;
  /** Empty where the output holds no other. */
  clip: string;
  findings: readonly Finding[];
}

function named({ output, clip }: Judged): string {
  return clip === "" ? output : `${clip} in ${output}`;
}

async function record(action: Action["action"], done: string): Promise<boolean> {
  const isSaved = await applyAndSave([{ action }], done);
  if (isSaved) notify(`${done}. Ctrl+Z takes that back.`);
  return isSaved;
}

export function accept(judged: Judged, waive: string[] = [], reason = ""): Promise<boolean> {
  const { output, clip } = judged;
  return record({ case: "accept", value: { output, clip, waive, reason } }, `Accepted ${named(judged)}`);
}

export function withdraw(judged: Judged): Promise<boolean> {
  const { output, clip } = judged;
  return record({ case: "withdraw", value: { output, clip } }, `Cleared the verdict on ${named(judged)}`);
}

interface Props {
  judged: Judged;
  onClose: () => void;
}

/** The dialog stays, with what was typed into it, unless the verdict is saved. */
function useSubmit(give: () => Promise<boolean>, onClose: () => void): () => void {
  const isGiving = useRef(false);
  return () => {
    if (isGiving.current) return;
    isGiving.current = true;
    void give().then((isSaved) => (isSaved ? onClose() : (isGiving.current = false)));
  };
}

export function WaiveDialog({ judged, onClose }: Props) {
  const reason = useSignal("");
  const checks = [...new Set(judged.findings.map(({ check }) => check))];
  const submit = useSubmit(() => accept(judged, checks, reason.value), onClose);
  return (
    <Dialog title={`Accept ${named(judged)}`} submit="Waive and accept" onSubmit={submit} onClose={onClose}>
      <p class="muted">These findings are let pass until they grow by a tenth.</p>
      <Problems problems={judged.findings.flatMap(({ diagnostic }) => diagnostic ?? [])} />
      <TextField caption="Reason" text={reason} required autofocus />
    </Dialog>
  );
}

export function RejectDialog({ judged, onClose }: Props) {
  const reason = useSignal("");
  const whole = useSignal(false);
  const first = useSignal(String(marked.peek()?.first ?? frame.peek()));
  const last = useSignal(String(marked.peek()?.last ?? frame.peek()));
  const submit = useSubmit(() => {
    const frames = whole.value ? undefined : { first: Number(first.value), last: Number(last.value) };
    const value = { output: judged.output, clip: judged.clip, frames, reason: reason.value };
    return record({ case: "reject", value }, `Rejected ${named(judged)}`);
  }, onClose);
  const frameField = { type: "number", required: true, max: lastFrame.value, disabled: whole.value } as const;
  return (
    <Dialog title={`Reject ${named(judged)}`} submit="Reject" onSubmit={submit} onClose={onClose}>
      <TextField caption="Reason" text={reason} placeholder="The elbow flips" required autofocus />
      <TextField caption="First frame" text={first} min={0} {...frameField} />
      <TextField caption="Last frame" text={last} min={first.value} {...frameField} />
      <Check checked={whole.value} onChange={(checked) => (whole.value = checked)}>
        The whole clip
      </Check>
    </Dialog>
  );
}
