// Changes to the clip on show alone.
import { UnsavedMark } from "../edits/SaveBar";
import { targetNames, useDocument, useRigs, useSchema } from "../forms/documents";
import { Form, pick } from "../forms/Form";
import { fieldsOf } from "../forms/schema";
import { Select } from "../forms/Select";
import { entryOf, keyOf } from "../forms/slot";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";
import type { Adjustment } from "../gen/rigcast/v1/scene_pb";
import { frame } from "../state/playback";
import { failed } from "../state/scene";
import { subject } from "../state/selection";
import { framesInWords } from "../timeline/scale";
import { Button } from "../widgets/Button";
import { Empty } from "../widgets/Empty";
import { Section } from "../widgets/Section";
import { addKey, removeAdjustment } from "./adjustments";
import { chooseAdjustment, chosenAdjustment, directing, toSource } from "./clip";
import { Cut } from "./Cut";
import { Holds } from "./Holds";

function AdjustmentForm({ adjustment: { file, keys, keyFrames } }: { adjustment: Adjustment }) {
  const schema = useSchema(DocumentKind.CLIP);
  const fields = fieldsOf(schema?.$defs?.AdjustSpec, schema ?? {});
  const targets = targetNames(useRigs());
  const { root } = useDocument(file);
  if (root === undefined) return null;
  const slot = keys.reduce(
    (above, key) => (/^\d+$/.test(key) ? entryOf(above, Number(key)) : keyOf(above, key)),
    root,
  );
  const groups = [
    ["offset", "turn", "weight", "axes"],
    ["ease", "targets", keyFrames.length > 0 ? "keys" : "frames"],
  ];
  return (
    <>
      <span class="row">
        <span class="mono muted ellipsis">{file}</span>
        <UnsavedMark path={file} />
      </span>
      <Form groups={groups.map((group) => pick(fields, group))} slot={slot} names={{ targets }} />
    </>
  );
}

function Adjustments({ all }: { all: readonly Adjustment[] }) {
  const chosen = chosenAdjustment.value;
  const caption = ({ subject, frames }: Adjustment) => `${subject}, ${frames && framesInWords(frames)}`;
  return (
    <Section
      title="Adjustments"
      actions={
        chosen && (
          <>
            <Button
              icon="add"
              label="Key it at this frame"
              onClick={() => addKey(chosen, toSource(frame.peek()))}
            >
              Key
            </Button>
            <Button icon="trash" label="Remove the adjustment" onClick={() => removeAdjustment(chosen)} />
          </>
        )
      }
    >
      <p class="muted">
        Drag a dot on the character; with Shift, only up and down. That adjusts the marked frames, or else
        this one.
      </p>
      {chosen && (
        <>
          <div class="row">
            <Select
              label="Adjustment"
              eager
              value={String(chosen.index)}
              options={all.map((one) => [String(one.index), caption(one)])}
              onChange={(index) => chooseAdjustment(Number(index))}
            />
          </div>
          <AdjustmentForm key={chosen.index} adjustment={chosen} />
        </>
      )}
    </Section>
  );
}

export function DirectPanel() {
  const now = directing.value;
  if (subject.value?.kind !== "job")
    return <Empty title="Choose a clip">Adjustments, contacts and trims belong to one clip.</Empty>;
  if (now === undefined)
    return failed.value ? (
      <Empty title="Nothing to direct">Fix the errors in the viewport first.</Empty>
    ) : null;
  return (
    <>
      <Cut directing={now} />
      <Holds />
      <Adjustments all={now.adjustments} />
    </>
  );
}
