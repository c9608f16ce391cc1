import { stance } from "../state/playback";
import { SIDES } from "../state/selection";
import { Button } from "../widgets/Button";
import { Popover } from "../widgets/Popover";
import { Segmented } from "../widgets/Segmented";
import { director, flip } from "./keys";
import { LookSettings } from "./LookSettings";
import { following, ghostShown, overlaid } from "./settings";
import { ShapeSettings } from "./ShapeSettings";

export function Toolbar() {
  return (
    <div class="toolbar row wrap" role="group" aria-label="View">
      <Segmented
        label="Stance"
        choices={[
          ["motion", "Motion"],
          ["pose", "Retarget pose"],
          ["rest", "Rest"],
        ]}
        value={stance.value}
        onChange={(chosen) => (stance.value = chosen)}
      />
      <span class="grow" />
      <Button
        icon="overlay"
        label="Overlay the characters (O)"
        pressed={overlaid.value}
        onClick={flip(overlaid)}
      />
      <Button
        icon="ghost"
        label="Ghost of the last result (G)"
        pressed={ghostShown.value}
        onClick={flip(ghostShown)}
      />
      <Button icon="follow" label="Camera follows (C)" pressed={following.value} onClick={flip(following)} />
      <Button icon="focus" label="Focus (F)" onClick={() => director.value?.focus()} />
      <Popover caption="Characters">
        <div class="looks">
          {SIDES.map((side) => (
            <LookSettings key={side} side={side} />
          ))}
        </div>
      </Popover>
      <Popover caption="Shapes">
        <ShapeSettings />
      </Popover>
    </div>
  );
}
