// Frames as places along the timeline. Each frame has a cell, and the playhead stands in its middle.
import { lastFrame } from "../state/playback";
import type { Frames } from "./review";

export function percentAt(frame: number): string {
  return `${(100 * (frame + 0.5)) / (lastFrame.value + 1)}%`;
}

export function spanOf({ first, last }: Frames): { left: string; width: string } {
  const count = lastFrame.value + 1;
  return {
    left: `${(100 * first) / count}%`,
    width: `${(100 * (Math.min(last + 1, count) - first)) / count}%`,
  };
}

export function frameUnder(event: MouseEvent, track: Element): number {
  const { left, width } = track.getBoundingClientRect();
  return Math.max(
    0,
    Math.min(Math.floor(((event.clientX - left) / width) * (lastFrame.value + 1)), lastFrame.value),
  );
}

/** Round frame numbers, a dozen at most. */
export function ticks(): number[] {
  const least = Math.max(lastFrame.value / 12, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const gap = [1, 2, 5].map((factor) => factor * power).find((gap) => gap >= least) ?? 10 * power;
  return Array.from({ length: Math.floor(lastFrame.value / gap) + 1 }, (_, index) => index * gap);
}

export function framesInWords({ first, last }: Frames): string {
  return first === last ? `frame ${first}` : `frames ${first} to ${last}`;
}
