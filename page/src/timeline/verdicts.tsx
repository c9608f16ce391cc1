// Accepts and rejects an output. Each writes its file under configs/approvals at once.
import { useSignal } from "@preact/signals";

import type { Action } from "../edits/actions";
import { applyAndSave } from "../edits/store";
import type { Review } from "../gen/rigcast/v1/types_pb";
import { notify } from "../state/notices";
import { frame, lastFrame } from "../state/playback";
import { Check } from "../widgets/Check";
import { Dialog } from "../widgets/Dialog";
import { Problems } from "../widgets/Problems";
import { TextField } from "../widgets/TextField";
import { findings, judgedClip, marked } from "./review";

async function record(action: Action["action"], done: string): Promise<void> {
  if (await applyAndSave([{ action }])) notify(done);
}

function subject(output: string): string {
  return judgedClip.value === "" ? output : `${judgedClip.value} in ${output}`;
}

export function accept(output: string, waive: string[] = [], reason = ""): Promise<void> {
  const clip = judgedClip.value;
  return record({ case: "accept", value: { output, clip, waive, reason } }, `Accepted ${subject(output)}`);
}

interface Props {
  review: Review;
  onClose: () => void;
}

export function WaiveDialog({ review, onClose }: Props) {
  const reason = useSignal("");
  const submit = () => {
    void accept(review.output, [...new Set(findings.value.map(({ check }) => check))], reason.value);
    onClose();
  };
  return (
    <Dialog
      title={`Accept ${subject(review.output)}`}
      submit="Waive and accept"
      onSubmit={submit}
      onClose={onClose}
    >
      <p class="muted">These findings are let pass until they grow by a tenth.</p>
      <Problems problems={findings.value.flatMap(({ diagnostic }) => diagnostic ?? [])} />
      <TextField caption="Reason" text={reason} required autofocus />
    </Dialog>
  );
}

export function RejectDialog({ review, onClose }: Props) {
  const reason = useSignal("");
  const whole = useSignal(false);
  const first = useSignal(String(marked.peek()?.first ?? frame.peek()));
  const last = useSignal(String(marked.peek()?.last ?? frame.peek()));
  const submit = () => {
    const frames = whole.value ? undefined : { first: Number(first.value), last: Number(last.value) };
    void record(
      {
        case: "reject",
        value: { output: review.output, clip: judgedClip.value, frames, reason: reason.value },
      },
      `Rejected ${subject(review.output)}`,
    );
    onClose();
  };
  const frameField = { type: "number", required: true, max: lastFrame.value, disabled: whole.value } as const;
  return (
    <Dialog title={`Reject ${subject(review.output)}`} submit="Reject" onSubmit={submit} onClose={onClose}>
      <TextField caption="Reason" text={reason} placeholder="The elbow flips" required autofocus />
      <TextField caption="First frame" text={first} min={0} {...frameField} />
      <TextField caption="Last frame" text={last} min={first.value} {...frameField} />
      <Check checked={whole.value} onChange={(checked) => (whole.value = checked)}>
        The whole clip
      </Check>
    </Dialog>
  );
}
