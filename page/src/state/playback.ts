// The playhead, and whether the characters follow it.
import { batch, computed, effect, signal } from "@preact/signals";

import { scene } from "./scene";
import { panel, type PanelName } from "./selection";

/** What the characters do: play the clip, or stand in their retarget pose or their rest pose. */
export type Stance = "motion" | "pose" | "rest";
export const stance = signal<Stance>("motion");

export const playing = signal(!matchMedia("(prefers-reduced-motion)").matches);
export const running = computed(() => playing.value && stance.value === "motion");
export const looping = signal(true);
export const speed = signal(1);
/** Kept in seconds, so that a change of frame rate leaves it at the same moment. */
export const seconds = signal(0);

export const fps = computed(() => scene.value?.fps || 30);
export const lastFrame = computed(() => Math.max((scene.value?.frames ?? 0) - 1, 0));
/** With a fraction, while playing. */
export const playhead = computed(() => Math.min(seconds.value * fps.value, lastFrame.value));
export const frame = computed(() => Math.round(playhead.value));

/** Stops on a frame. */
export function goTo(wanted: number): void {
  batch(() => {
    stance.value = "motion";
    playing.value = false;
    seconds.value = Math.max(0, Math.min(Math.round(wanted), lastFrame.value)) / fps.value;
  });
}

export function step(frames: number): void {
  const count = lastFrame.value + 1;
  const wanted = frame.value + frames;
  goTo(looping.value ? ((wanted % count) + count) % count : wanted);
}

export function togglePlaying(): void {
  if (running.value) return goTo(frame.value);
  stance.value = "motion";
  if (frame.value === lastFrame.value) seconds.value = 0;
  playing.value = true;
}

/** What each panel opens with. */
const STANCES: Record<PanelName, Stance> = { rig: "rest", pose: "pose", stack: "motion", direct: "motion" };

export function runClock(): void {
  effect(() => {
    stance.value = STANCES[panel.value];
  });
  // The same clip on another target is shown at the same moment.
  let clip: string | undefined;
  effect(() => {
    if (scene.value === undefined || scene.value.clip === clip) return;
    clip = scene.value.clip;
    seconds.value = 0;
  });
  effect(() => {
    if (!running.value || lastFrame.value === 0) return;
    const length = lastFrame.value / fps.value;
    let before: number | undefined;
    let request = requestAnimationFrame(function tick(now) {
      request = requestAnimationFrame(tick);
      const reached = seconds.value + ((now - (before ?? now)) / 1000) * speed.value;
      before = now;
      if (reached < length || looping.value) seconds.value = reached % length;
      else goTo(lastFrame.value);
    });
    return () => cancelAnimationFrame(request);
  });
}
