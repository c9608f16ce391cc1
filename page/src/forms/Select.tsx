import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";

/** A value, or a value and its caption. */
export type Option = string | readonly [value: string, caption: string];

interface Props {
  label: string;
  value: string;
  options: readonly Option[];
  /** The caption of the empty value, where that can be chosen. */
  none?: string;
  /** Takes each option that the keys pass over, for a choice that changes no file. */
  eager?: boolean;
  onChange: (value: string) => void;
}

/** A change that comes this soon after a key was made by that key. */
const KEY_MS = 200;

/**
 * A value that is not among the options, such as a misspelt name, is shown all the same. One that is reached
 * with the keys is taken at Enter, or when the focus leaves.
 */
export function Select({ label, value, options, none, eager, onChange }: Props) {
  const [reached, steppedAt] = [useSignal<string | undefined>(undefined), useRef(-Infinity)];
  function take(chosen = reached.peek()): void {
    reached.value = undefined;
    if (chosen !== undefined && chosen !== value) onChange(chosen);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const steps = /^(Arrow|Page|Home|End|\S$)/.test(event.key) && !event.altKey;
    steppedAt.current = steps && !eager ? event.timeStamp : -Infinity;
    if (reached.peek() === undefined || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    take(event.key === "Enter" ? undefined : value);
  }
  const pairs = options.map((option) => (typeof option === "string" ? ([option, option] as const) : option));
  if (none !== undefined) pairs.unshift(["", none]);
  if (!pairs.some(([other]) => other === value)) pairs.unshift([value, value]);
  return (
    <select
      class={reached.value === undefined ? "grow" : "grow undecided"}
      aria-label={label}
      title={reached.value === undefined ? undefined : "Enter takes it"}
      value={reached.value ?? value}
      onKeyDown={onKeyDown}
      onBlur={() => take()}
      onChange={({ timeStamp, currentTarget }) => {
        if (timeStamp - steppedAt.current < KEY_MS) reached.value = currentTarget.value;
        else take(currentTarget.value);
      }}
    >
      {pairs.map(([option, caption]) => (
        <option key={option} value={option}>
          {caption}
        </option>
      ))}
    </select>
  );
}
