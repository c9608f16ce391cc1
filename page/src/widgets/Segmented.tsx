interface Props<Value extends string> {
  label: string;
  /** Each value with its caption. */
  choices: readonly (readonly [Value, string])[];
  value: Value;
  onChange: (value: Value) => void;
}

/** One of a few choices, all in sight. */
export function Segmented<Value extends string>({ label, choices, value, onChange }: Props<Value>) {
  return (
    <div class="segmented" role="group" aria-label={label}>
      {choices.map(([choice, caption]) => (
        <button type="button" key={choice} aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {caption}
        </button>
      ))}
    </div>
  );
}
