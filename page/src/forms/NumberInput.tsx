import "./forms.css";

import type { TargetedKeyboardEvent, TargetedPointerEvent } from "preact";
import { useRef } from "preact/hooks";

import { notify } from "../state/notices";
import { tidy } from "./json";
import type { Scale } from "./schema";
import { useTyping } from "./TextInput";

interface Props {
  label: string;
  value: number | undefined;
  scale: Scale;
  placeholder?: string;
  /** Unset for a field that was emptied. All calls of one drag, or of one held key, share a `gesture`. */
  onChange: (value: number | undefined, gesture?: object) => void;
}

/** A press that moves less than this is a click. */
const SLACK_PX = 3;
const PX_A_STEP = 2;
/** A range of more steps than this is a limit, not a scale, and gets no bar. */
const MOST_BAR_STEPS = 500;
const STEPS: Record<string, number> = { ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10 };

/** A number to drag, type, or step with the arrow keys. Shift makes steps finer. */
export function NumberInput({ label, value, scale, placeholder, onChange }: Props) {
  const { min = -Infinity, max = Infinity, step, whole } = scale;
  const within = (number: number) => Math.min(Math.max(whole ? Math.round(number) : tidy(number), min), max);
  const stepOf = ({ shiftKey }: { shiftKey: boolean }) => (shiftKey && !whole ? step / 10 : step);
  const snapped = (number: number, size: number) => within(Math.round(number / size) * size);

  const { props } = useTyping(value === undefined ? "" : String(value), (text) => {
    const number = Number(text.replace(",", ".").replace("−", "-"));
    if (text.trim() === "") onChange(undefined);
    else if (Number.isFinite(number)) onChange(within(number));
    else notify(`${label} takes a number, not "${text}".`, "error");
  });

  // Keys can come faster than the value is drawn again.
  const [held, latest] = [useRef({}), useRef(value)];
  latest.current = value;
  function onKeyDown(event: TargetedKeyboardEvent<HTMLInputElement>): void {
    const steps = STEPS[event.key];
    if (steps === undefined || !props["data-settled"]) return props.onKeyDown(event);
    event.preventDefault();
    if (!event.repeat) held.current = {};
    latest.current = snapped(
      latest.current === undefined ? 0 : latest.current + steps * stepOf(event),
      stepOf(event),
    );
    onChange(latest.current, held.current);
  }

  const drag = useRef<{ x: number; reached: number; moved: boolean }>(undefined);
  function onPointerDown(event: TargetedPointerEvent<HTMLInputElement>): void {
    if (event.button !== 0 || !props["data-settled"]) return;
    event.preventDefault();
    event.currentTarget.setPointerCapture(event.pointerId);
    drag.current = { x: event.clientX, reached: value ?? within(0), moved: false };
  }
  function onPointerMove(event: PointerEvent): void {
    const now = drag.current;
    if (now === undefined || (!now.moved && Math.abs(event.clientX - now.x) < SLACK_PX)) return;
    const pixels = PX_A_STEP * (whole ? 8 : 1);
    now.reached = Math.min(
      Math.max(now.reached + ((event.clientX - now.x) / pixels) * stepOf(event), min),
      max,
    );
    [now.x, now.moved] = [event.clientX, true];
    const next = snapped(now.reached, stepOf(event));
    if (next !== value) onChange(next, now);
  }
  function onLostPointerCapture({ currentTarget }: TargetedPointerEvent<HTMLInputElement>): void {
    if (drag.current?.moved === false) {
      currentTarget.focus();
      currentTarget.select();
    }
    drag.current = undefined;
  }

  const hasBar = value !== undefined && (max - min) / step <= MOST_BAR_STEPS;
  return (
    <input
      {...props}
      {...{ onKeyDown, onPointerDown, onPointerMove, onLostPointerCapture }}
      class="number grow"
      role="spinbutton"
      inputMode="decimal"
      aria-label={label}
      aria-valuenow={value}
      aria-valuemin={scale.min}
      aria-valuemax={scale.max}
      placeholder={placeholder}
      style={{ "--share": `${hasBar ? (100 * (value - min)) / (max - min) : 0}%` }}
    />
  );
}
