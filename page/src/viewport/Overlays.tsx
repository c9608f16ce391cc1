// Words over the picture.
import { Start } from "../add/Start";
import { Severity } from "../gen/rigcast/v1/types_pb";
import { connection } from "../state/connection";
import { ignoreRootLock } from "../state/options";
import { stance } from "../state/playback";
import { failed, log, scene } from "../state/scene";
import { SIDES, subject } from "../state/selection";
import { totals } from "../state/workspace";
import { Empty } from "../widgets/Empty";
import { Problems } from "../widgets/Problems";
import { counted, SIDE_CAPTIONS } from "../words";
import { cast } from "./cast";
import { pointedHandle } from "./handles";
import { hovered } from "./picking";
import { sizeMatch } from "./placement";
import { GHOST_COLOUR, ghostShown, looks } from "./settings";

export function Legend() {
  const now = cast.value;
  const shown = subject.value;
  if (!now.target || !shown) return null;
  return (
    <div class="legend">
      <h2 class="ellipsis">{now.scene?.clip}</h2>
      {SIDES.map((side) => {
        const character = now[side]?.character;
        const percent = Math.round(100 * looks.value[side].scale * (side === "source" ? sizeMatch(now) : 1));
        return (
          character && (
            <div class="row" key={side}>
              <span class="dot" style={{ color: looks.value[side].colour }} />
              <span class="muted">{SIDE_CAPTIONS[side]}</span>
              <span class="ellipsis">{character.rig || "built in"}</span>
              {percent !== 100 && <span class="muted">at {percent}%</span>}
              {side === "target" && ignoreRootLock.value && <span class="muted">root lock ignored</span>}
              {character.missingTextures.length > 0 && (
                <span class="warn" title={character.missingTextures.join("\n")}>
                  {counted(character.missingTextures.length, "texture")} missing
                </span>
              )}
            </div>
          )
        );
      })}
      {now.ghost && ghostShown.value && stance.value !== "rest" && (
        <div class="row">
          <span class="dot" style={{ color: GHOST_COLOUR }} />
          <span class="muted">Previous result</span>
        </div>
      )}
    </div>
  );
}

export function JointLabel() {
  const hit = pointedHandle.value ?? (hovered.value && { ...hovered.value, label: hovered.value.joint });
  return hit ? (
    <div class="joint-label" style={{ left: `${hit.x + 14}px`, top: `${hit.y + 14}px` }}>
      {hit.label}
    </div>
  ) : null;
}

/** Why there is no picture, or why it is an old one. */
export function Status() {
  if (connection.value !== "live") return null;
  if (failed.value) {
    const errors = log.value.filter(({ severity }) => severity === Severity.ERROR);
    return (
      <div class="viewport-error" role="alert">
        <h2>{scene.value ? "This is the last good result" : "This clip cannot be solved"}</h2>
        <Problems problems={errors.length > 0 ? errors : log.value} />
      </div>
    );
  }
  if (cast.value.target) return null;
  return (
    <div class="viewport-message">
      {subject.value || !totals.value?.settled ? (
        <div class="late">
          <Empty title={subject.value ? "Solving…" : "Reading the workspace…"} />
        </div>
      ) : totals.value.errors > 0 ? (
        <Empty title="Nothing can be built yet">
          The workspace has errors; the button at the top lists them.
        </Empty>
      ) : (
        <Start />
      )}
    </div>
  );
}
