import { scene } from "../state/scene";
import { Check } from "../widgets/Check";
import { hiddenOps, SHAPE_KINDS, shownKinds, toggled } from "./settings";

/** Chooses debug shapes by kind, and by the op that draws them. */
export function ShapeSettings() {
  const drawn = scene.value?.debugShapes ?? [];
  const ops = [...new Set(drawn.map(({ op }) => op))];
  const kindsOf = (op: string) => new Set(drawn.filter((shapes) => shapes.op === op).map(({ kind }) => kind));
  return (
    <div class="settings-columns">
      <section aria-label="Kinds">
        <h3>Show</h3>
        {Object.entries(SHAPE_KINDS).map(([kind, { caption, colour }]) => (
          <Check
            key={kind}
            checked={shownKinds.value.has(kind)}
            onChange={() => (shownKinds.value = toggled(shownKinds.value, kind))}
          >
            <span class="grow">{caption}</span>
            <span class="dot" style={{ color: colour }} />
          </Check>
        ))}
      </section>
      <section aria-label="Ops that draw">
        <h3>Of the ops</h3>
        {ops.length === 0 && <p class="muted">No op draws in this clip.</p>}
        {ops.map((op) => (
          <Check
            key={op}
            checked={!hiddenOps.value.has(op)}
            onChange={() => (hiddenOps.value = toggled(hiddenOps.value, op))}
          >
            <span class="grow ellipsis">{op}</span>
            {[...kindsOf(op)].map((kind) => (
              <span key={kind} class="dot" style={{ color: SHAPE_KINDS[kind]?.colour }} />
            ))}
          </Check>
        ))}
      </section>
    </div>
  );
}
