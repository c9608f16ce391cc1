import "./timeline.css";

import { useRef } from "preact/hooks";

import { addShortcuts } from "../shell/shortcuts";
import { frame, goTo, lastFrame, playhead } from "../state/playback";
import { scene } from "../state/scene";
import { Button } from "../widgets/Button";
import { Problems } from "../widgets/Problems";
import { Approval, VerdictDialog } from "./Approval";
import { Lanes } from "./Lanes";
import { mark, marked, markFromHere, markToHere, openFinding, showFinding } from "./review";
import { frameUnder, percentAt, spanOf, ticks } from "./scale";
import { Transport } from "./Transport";

addShortcuts("Timeline", [
  { keys: "[", does: "Mark from here", run: markFromHere },
  { keys: "]", does: "Mark to here", run: markToHere },
]);

function Playhead() {
  return <div class="playhead" style={{ left: percentAt(playhead.value) }} />;
}

function Ruler() {
  return (
    <div
      class="ruler"
      role="slider"
      tabIndex={0}
      aria-label="Frame"
      aria-valuemin={0}
      aria-valuemax={lastFrame.value}
      aria-valuenow={frame}
    >
      {ticks().map((tick) => (
        <span key={tick} style={{ left: percentAt(tick) }}>
          {tick}
        </span>
      ))}
    </div>
  );
}

/** A drag scrubs and, with Shift, marks the frames that it crosses. */
function Sheet() {
  const axis = useRef<HTMLDivElement>(null);
  const markStart = useRef<number | undefined>(undefined);
  const scrubbed = useRef<Element>(undefined);
  const scrub = (event: PointerEvent) => {
    if (axis.current) goTo(frameUnder(event, axis.current));
    if (markStart.current !== undefined) mark(markStart.current, frame.value);
  };
  return (
    <div
      class="sheet"
      onPointerDown={(event) => {
        if (!axis.current || event.button !== 0 || !(event.target instanceof Element)) return;
        if (!event.target.matches(".track, .ruler") && !(event.shiftKey && event.target.matches(".stretch")))
          return;
        event.target.setPointerCapture(event.pointerId);
        scrubbed.current = event.target;
        markStart.current = event.shiftKey ? frameUnder(event, axis.current) : undefined;
        if (event.target.matches(".track")) marked.value = undefined;
        scrub(event);
      }}
      onPointerMove={(event) => scrubbed.current?.hasPointerCapture(event.pointerId) && scrub(event)}
    >
      <Ruler />
      <Lanes />
      <div class="axis" ref={axis}>
        {marked.value && <div class="marked" style={spanOf(marked.value)} />}
        <Playhead />
      </div>
    </div>
  );
}

export function Timeline() {
  const message = openFinding.value?.diagnostic;
  return (
    <section class="timeline column" aria-label="Timeline">
      {message && (
        <div class="finding">
          <Problems problems={[message]} />
          <Button icon="close" label="Close the finding" onClick={() => showFinding(undefined)} />
        </div>
      )}
      <div class="row wrap timeline-bar">
        <Transport />
        <Approval />
      </div>
      {scene.value && <Sheet />}
      <VerdictDialog />
    </section>
  );
}
