import "./viewport.css";

import { computed, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

import { busy } from "../edits/store";
import { solving } from "../state/scene";
import { subject } from "../state/selection";
import { totals } from "../state/workspace";
import { Empty } from "../widgets/Empty";
import { changingCast } from "./cast";
import { Director } from "./director";
import { director } from "./keys";
import { JointLabel, Legend, Status } from "./Overlays";
import { findingPenetration } from "./penetration";
import { Toolbar } from "./Toolbar";

const working = computed(() => {
  const awaitingJobs = subject.value === undefined && !totals.value?.settled;
  return awaitingJobs || busy.value || solving.value || changingCast.value || findingPenetration.value;
});

export function Viewport() {
  const canvas = useRef<HTMLCanvasElement>(null);
  const unsupported = useSignal(false);
  useLayoutEffect(() => {
    try {
      if (canvas.current) director.value = new Director(canvas.current);
    } catch (error) {
      console.error(error);
      unsupported.value = true;
    }
  }, []);
  return (
    <>
      <Toolbar />
      <div class="viewport" data-testid="viewport" aria-busy={working}>
        <canvas ref={canvas} role="img" aria-label="The source and the target" />
        <Legend />
        <JointLabel />
        {unsupported.value ? (
          <div class="viewport-message">
            <Empty title="This browser cannot draw in 3D">
              The viewport needs WebGL 2: turn on graphics acceleration in the browser's settings. The panels
              work without it.
            </Empty>
          </div>
        ) : (
          <Status />
        )}
      </div>
    </>
  );
}
