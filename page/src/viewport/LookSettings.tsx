import { NumberInput } from "../forms/NumberInput";
import { ignoreRootLock } from "../state/options";
import type { Side } from "../state/selection";
import { Check } from "../widgets/Check";
import { SIDE_CAPTIONS } from "../words";
import { flip } from "./keys";
import { changeLook, type Look, looks, matchSize } from "./settings";

const AXES = ["X", "Y", "Z"];

/** How one character is drawn. */
export function LookSettings({ side }: { side: Side }) {
  const look = looks.value[side];
  const change = (changed: Partial<Look>) => changeLook(side, changed);
  return (
    <section class="look" aria-label={SIDE_CAPTIONS[side]}>
      <h3>{SIDE_CAPTIONS[side]}</h3>
      <div class="field">
        <span>Show</span>
        <div class="row">
          <Check checked={look.mesh} onChange={(mesh) => change({ mesh })}>
            Mesh
          </Check>
          <Check checked={look.skeleton} onChange={(skeleton) => change({ skeleton })}>
            Skeleton
          </Check>
        </div>
      </div>
      <div class="field">
        <span>Colour</span>
        <div class="row">
          <input
            type="color"
            aria-label="Colour"
            value={look.colour}
            onInput={(event) => change({ colour: event.currentTarget.value, tinted: true })}
          />
          <Check checked={look.tinted} onChange={(tinted) => change({ tinted })}>
            Paint the mesh
          </Check>
        </div>
      </div>
      <div class="field">
        <span>Offset</span>
        <div class="row">
          {AXES.map((axis, index) => (
            <NumberInput
              key={axis}
              label={`Offset ${axis}`}
              value={look.offset[index] ?? 0}
              scale={{ step: 0.01 }}
              onChange={(metres) => change({ offset: look.offset.with(index, metres ?? 0) })}
            />
          ))}
        </div>
      </div>
      <div class="field">
        <span>Scale</span>
        <NumberInput
          label="Scale"
          value={look.scale}
          scale={{ min: 0.01, step: 0.01 }}
          onChange={(scale) => change({ scale: scale ?? 1 })}
        />
      </div>
      {side === "source" ? (
        <Check checked={matchSize.value} onChange={flip(matchSize)}>
          Match the target's size
        </Check>
      ) : (
        <Check checked={ignoreRootLock.value} onChange={flip(ignoreRootLock)}>
          Ignore root lock
        </Check>
      )}
    </section>
  );
}
