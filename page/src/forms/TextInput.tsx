import { useSignal } from "@preact/signals";
import type { InputHTMLAttributes, TargetedKeyboardEvent } from "preact";
import { useId, useRef } from "preact/hooks";

/** Makes an input hold what is typed until Enter or a move of the focus. Escape takes it back. */
export function useTyping(shown: string, onCommit: (text: string) => void) {
  const typed = useSignal<string | undefined>(undefined);
  const commit = () => {
    const text = typed.peek();
    typed.value = undefined;
    if (text !== undefined && text !== shown) onCommit(text);
  };
  const props = {
    value: typed.value ?? shown,
    // With nothing typed, undo belongs to the page.
    "data-settled": typed.value === undefined,
    autocomplete: "off",
    spellcheck: false,
    onInput: (event: { currentTarget: HTMLInputElement }) => (typed.value = event.currentTarget.value),
    onBlur: commit,
    onKeyDown(event: TargetedKeyboardEvent<HTMLInputElement>) {
      if (event.isComposing) return;
      if (event.key === "Enter") commit();
      else if (event.key === "Escape" && typed.peek() !== undefined) typed.value = undefined;
      else return;
      event.preventDefault();
    },
  } satisfies InputHTMLAttributes<HTMLInputElement> & { "data-settled": boolean };
  return { props, commit };
}

interface Props {
  label: string;
  value: string;
  placeholder?: string;
  suggestions?: readonly string[];
  /** Passes on each keystroke, as parts of one gesture. */
  live?: boolean;
  onChange: (text: string, gesture?: object) => void;
}

export function TextInput({ label, value, placeholder, suggestions, live, onChange }: Props) {
  const list = useId();
  const gesture = useRef({});
  const { props, commit } = useTyping(value, (text) => onChange(text, live ? gesture.current : undefined));
  return (
    <>
      <input
        {...props}
        class="grow"
        aria-label={label}
        placeholder={placeholder}
        list={suggestions && list}
        onFocus={() => (gesture.current = {})}
        onInput={(event) => {
          const text = props.onInput(event);
          const wasSuggested =
            suggestions && (event.inputType || "insertReplacementText") === "insertReplacementText";
          if (wasSuggested) commit();
          else if (live && text !== "") onChange(text, gesture.current);
        }}
      />
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </>
  );
}
