import type { ComponentChildren } from "preact";

interface Props {
  checked: boolean;
  onChange: (checked: boolean) => void;
  disabled?: boolean;
  /** Its dialog cannot be submitted without it. */
  required?: boolean;
  children: ComponentChildren;
}

export function Check({ checked, onChange, disabled, required, children }: Props) {
  return (
    <label class="row check">
      <input
        type="checkbox"
        checked={checked}
        disabled={disabled}
        required={required}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {children}
    </label>
  );
}
