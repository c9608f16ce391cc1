import type { ButtonHTMLAttributes } from "preact";

import { lastFrame } from "../state/playback";
import type { Frames } from "../timeline/review";
import { framesInWords, spanOf } from "../timeline/scale";

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  name: string;
  tone: string;
  frames: Frames;
  /** Whether its ends can be dragged. */
  hasGrips?: boolean;
}

/** Some frames in a lane that can be edited. What lies outside a trim is not drawn. */
export function Stretch({ name, tone, frames, hasGrips = true, ...rest }: Props) {
  if (frames.last < 0 || frames.first > lastFrame.value) return null;
  return (
    <button
      type="button"
      class={`stretch editable ${tone}`}
      style={spanOf({ ...frames, first: Math.max(frames.first, 0) })}
      title={`${name}, ${framesInWords(frames)}`}
      {...rest}
    >
      {hasGrips && ["first", "last"].map((grip) => <span key={grip} data-grip={grip} />)}
    </button>
  );
}
