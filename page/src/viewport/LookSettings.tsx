import { insert } from "../edits/actions";
import { apply } from "../edits/store";
import { pathOf } from "../forms/documents";
import { NumberInput } from "../forms/NumberInput";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";
import { ignoreRootLock } from "../state/options";
import { targetRig } from "../state/scene";
import type { Side } from "../state/selection";
import { Button } from "../widgets/Button";
import { Check } from "../widgets/Check";
import { SIDE_CAPTIONS } from "../words";
import { cast } from "./cast";
import { flip } from "./keys";
import { changeLook, type Look, looks, matchSize, toggled } from "./settings";

const AXES = ["X", "Y", "Z"];

/** The solve then no longer keeps them out of the floor and the body either. */
function hideInRig(meshes: readonly string[]): void {
  const rig = pathOf(DocumentKind.RIG, targetRig.peek());
  void apply(
    meshes.map((name) => insert(rig, ["hide", 0], name)),
    "Hide meshes",
  );
  changeLook("target", { hidden: new Set() });
}

/** How one character is drawn. */
export function LookSettings({ side }: { side: Side }) {
  const look = looks.value[side];
  const meshes = [...new Set(cast.value[side]?.parts.map(({ name }) => name))];
  const hidden = meshes.filter((name) => look.hidden.has(name));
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
      {meshes.length > 1 && (
        <div class="mesh-list" role="group" aria-label="Meshes">
          {meshes.map((name) => (
            <Check
              key={name}
              checked={!look.hidden.has(name)}
              onChange={() => change({ hidden: toggled(look.hidden, name) })}
            >
              <span class="ellipsis">{name}</span>
            </Check>
          ))}
        </div>
      )}
      {side === "target" && hidden.length > 0 && (
        <Button onClick={() => hideInRig(hidden)}>Leave them out of the outputs too</Button>
      )}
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
