import { useComputed } from "@preact/signals";

import { addShortcuts } from "../shell/shortcuts";
import { fps, frame, goTo, lastFrame, looping, running, speed, step, togglePlaying } from "../state/playback";
import { Button } from "../widgets/Button";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2];
const toggleLooping = () => (looping.value = !looping.value);

addShortcuts("Playback", [
  { keys: "Space", does: "Play or pause", run: togglePlaying },
  { keys: "ArrowLeft", does: "Back a frame", run: () => step(-1) },
  { keys: "ArrowRight", does: "On a frame", run: () => step(1) },
  { keys: "Shift+ArrowLeft", does: "Back ten", run: () => step(-10) },
  { keys: "Shift+ArrowRight", does: "On ten", run: () => step(10) },
  { keys: "Home", does: "First frame", run: () => goTo(0) },
  { keys: "End", does: "Last frame", run: () => goTo(lastFrame.value) },
  { keys: "L", does: "Loop", run: toggleLooping },
]);

export function Transport() {
  const time = useComputed(() => (frame.value / fps.value).toFixed(2));
  return (
    <div class="row transport" inert={lastFrame.value === 0}>
      <Button icon="first" label="First frame (Home)" onClick={() => goTo(0)} />
      <Button icon="left" label="Back a frame (←)" onClick={() => step(-1)} />
      <Button
        icon={running.value ? "pause" : "play"}
        label={running.value ? "Pause (Space)" : "Play (Space)"}
        tone="primary"
        onClick={togglePlaying}
      />
      <Button icon="right" label="On a frame (→)" onClick={() => step(1)} />
      <Button icon="loop" label="Loop (L)" pressed={looping.value} onClick={toggleLooping} />
      <select
        aria-label="Speed"
        value={speed.value}
        onChange={(event) => (speed.value = Number(event.currentTarget.value))}
      >
        {SPEEDS.map((factor) => (
          <option key={factor} value={factor}>
            {factor}×
          </option>
        ))}
      </select>
      <span class="counter" title={`${Number(fps.value.toFixed(3))} frames a second`}>
        <b data-testid="frame" style={{ minWidth: `${String(lastFrame.value).length}ch` }}>
          {frame}
        </b>
        <span class="muted">
          {" "}
          / {lastFrame.value} · {time} s
        </span>
      </span>
    </div>
  );
}
