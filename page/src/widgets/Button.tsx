import type { ButtonHTMLAttributes } from "preact";

import { Icon, type IconName } from "./Icon";

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  icon?: IconName;
  /** The tooltip and, where there is only an icon, the name. */
  label?: string;
  tone?: "primary" | "quiet" | "danger";
  /** Makes it a toggle. */
  pressed?: boolean;
}

export function Button({ icon, label, tone, pressed, children, ...rest }: Props) {
  const bare = children === undefined;
  return (
    <button
      type="button"
      class={`button ${tone ?? (bare ? "quiet" : "")} ${bare ? "bare" : ""}`}
      title={label}
      aria-label={bare ? label : undefined}
      aria-pressed={pressed}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
