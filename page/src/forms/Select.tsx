/** A value, or a value and its caption. */
export type Option = string | readonly [value: string, caption: string];

interface Props {
  label: string;
  value: string;
  options: readonly Option[];
  /** The caption of the empty value, where that can be chosen. */
  none?: string;
  onChange: (value: string) => void;
}

/** A value that is not among the options, such as a misspelt name, is shown all the same. */
export function Select({ label, value, options, none, onChange }: Props) {
  const pairs = options.map((option) => (typeof option === "string" ? ([option, option] as const) : option));
  if (none !== undefined) pairs.unshift(["", none]);
  if (!pairs.some(([other]) => other === value)) pairs.unshift([value, value]);
  return (
    <select
      class="grow"
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      {pairs.map(([option, caption]) => (
        <option key={option} value={option}>
          {caption}
        </option>
      ))}
    </select>
  );
}
