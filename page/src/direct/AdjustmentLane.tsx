// One adjustment on the timeline, with its range or its keys to drag.
import type { Adjustment } from "../gen/rigcast/v1/scene_pb";
import { goTo, lastFrame } from "../state/playback";
import { panel } from "../state/selection";
import { frameUnder, percentAt } from "../timeline/scale";
import { addKey, moveAdjustment, moveKey, removeAdjustment, removeKey } from "./adjustments";
import { chooseAdjustment, chosenAdjustment, fromSource, mapFrames, toSource } from "./clip";
import { Stretch } from "./Stretch";
import { useDrag } from "./useDrag";

function open({ index }: Adjustment): void {
  chooseAdjustment(index);
  panel.value = "direct";
}

function Key({ adjustment, index }: { adjustment: Adjustment; index: number }) {
  const at = fromSource(adjustment.keyFrames[index] ?? 0);
  const [{ first: frame }, props] = useDrag(
    { first: at, last: at },
    {
      onMove: ({ first }) => moveKey(adjustment, index, toSource(first)),
      onClick: () => (open(adjustment), goTo(at)),
      onDelete: () => removeKey(adjustment, index),
    },
  );
  if (frame < 0 || frame > lastFrame.value) return null;
  return (
    <button
      type="button"
      class="key-frame"
      style={{ left: percentAt(frame) }}
      title={`Key of ${adjustment.subject}, frame ${frame}`}
      {...props}
    />
  );
}

export function AdjustmentLane({ adjustment }: { adjustment: Adjustment }) {
  const { subject, keyFrames, frames = { first: 0, last: 0 } } = adjustment;
  const [shown, props] = useDrag(mapFrames(frames, fromSource), {
    onMove: (moved) => moveAdjustment(adjustment, mapFrames(moved, toSource)),
    onClick: () => open(adjustment),
    onDelete: () => removeAdjustment(adjustment),
  });
  return (
    <div class="lane">
      <button
        type="button"
        class="ellipsis"
        title={`The adjustment of ${subject}`}
        tabIndex={-1}
        onClick={() => open(adjustment)}
      >
        ± {subject}
      </button>
      <div
        class="track"
        onDblClick={(event) => addKey(adjustment, toSource(frameUnder(event, event.currentTarget)))}
      >
        <Stretch
          name={`Adjustment of ${subject}`}
          tone="accent"
          frames={shown}
          hasGrips={keyFrames.length === 0}
          aria-pressed={panel.value === "direct" && chosenAdjustment.value === adjustment}
          {...props}
        />
        {keyFrames.map((_, index) => (
          <Key key={index} adjustment={adjustment} index={index} />
        ))}
      </div>
    </div>
  );
}
