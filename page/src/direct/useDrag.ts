// Drags a stretch along the timeline, whole or by one end.
import { useSignal, useSignalEffect } from "@preact/signals";
import type { TargetedPointerEvent } from "preact";
import { useRef } from "preact/hooks";

import { busy } from "../edits/store";
import { lastFrame } from "../state/playback";
import { solving } from "../state/scene";
import type { Frames } from "../timeline/review";
import { frameUnder } from "../timeline/scale";

type Grip = "first" | "last" | "whole";

function moved({ first, last }: Frames, grip: Grip, by: number): Frames {
  const within = (frame: number, least: number, most: number) => Math.min(Math.max(frame, least), most);
  if (grip === "first") return { first: within(first + by, Math.min(first, 0), last), last };
  if (grip === "last") return { first, last: within(last + by, first, Math.max(last, lastFrame.value)) };
  const shift = within(by, Math.min(-first, 0), Math.max(lastFrame.value - last, 0));
  return { first: first + shift, last: last + shift };
}

interface Handlers {
  onMove: (frames: Frames) => void;
  onClick: () => void;
  onDelete?: () => void;
}

/**
 * Returns the frames to draw, which stay where they were dropped until the scene has caught up, and the element's props.
 * The arrow keys move it too: its end with Shift, and its start with Ctrl.
 */
export function useDrag(frames: Frames, { onMove, onClick, onDelete }: Handlers) {
  const shown = useSignal<Frames | undefined>(undefined);
  const drag = useRef<{ grip: Grip; from: number; frames: Frames }>(undefined);
  useSignalEffect(() => {
    if (!busy.value && !solving.value && drag.current === undefined) shown.value = undefined;
  });
  const current = shown.value ?? frames;
  const under = (event: TargetedPointerEvent<HTMLElement>) =>
    frameUnder(event, event.currentTarget.parentElement ?? event.currentTarget);
  const props = {
    onPointerDown(event: TargetedPointerEvent<HTMLElement>) {
      if (event.button !== 0 || event.shiftKey) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      const grip = ((event.target as HTMLElement).dataset.grip ?? "whole") as Grip;
      drag.current = { grip, from: under(event), frames: current };
    },
    onPointerMove(event: TargetedPointerEvent<HTMLElement>) {
      if (drag.current)
        shown.value = moved(drag.current.frames, drag.current.grip, under(event) - drag.current.from);
    },
    onPointerUp() {
      const [before, after] = [drag.current?.frames, shown.peek()];
      drag.current = undefined;
      if (before && after && (before.first !== after.first || before.last !== after.last)) onMove(after);
      else if (before) {
        shown.value = undefined;
        onClick();
      }
    },
    onKeyDown(event: KeyboardEvent) {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (by)
        onMove(
          (shown.value = moved(
            shown.peek() ?? frames,
            event.shiftKey ? "last" : event.ctrlKey ? "first" : "whole",
            by,
          )),
        );
      else if (event.key === "Delete" || event.key === "Backspace") onDelete?.();
      else if (event.key === "Enter") onClick();
      else return;
      event.preventDefault();
    },
  };
  return [current, props] as const;
}
