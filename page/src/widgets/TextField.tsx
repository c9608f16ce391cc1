import type { Signal } from "@preact/signals";

interface Props {
  caption: string;
  text: Signal<string>;
  type?: "text" | "number";
  placeholder?: string;
  required?: boolean;
  autofocus?: boolean;
  disabled?: boolean;
  min?: number | string;
  max?: number;
}

/** A field of a dialog. The browser checks it when the form is submitted. */
export function TextField({ caption, text, type, ...rest }: Props) {
  const shared = { ...rest, value: text.value, autocomplete: "off" };
  const take = (event: { currentTarget: HTMLInputElement }) => (text.value = event.currentTarget.value);
  return (
    <label class="field">
      <span>{caption}</span>
      {type === "number" ? (
        <input type="number" onInput={take} {...shared} />
      ) : (
        <input type="text" onInput={take} {...shared} />
      )}
    </label>
  );
}
