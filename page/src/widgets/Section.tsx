import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";

import { Icon } from "./Icon";

interface Props {
  title: string;
  /** Shown at the right of the title. */
  actions?: ComponentChildren;
  closed?: boolean;
  children?: ComponentChildren;
}

/** A part of a panel that folds away. */
export function Section({ title, actions, closed = false, children }: Props) {
  const open = useSignal(!closed);
  return (
    <section class="section" aria-label={title}>
      <header class="row">
        <button type="button" aria-expanded={open.value} onClick={() => (open.value = !open.value)}>
          <Icon name={open.value ? "down" : "right"} />
          {title}
        </button>
        {actions}
      </header>
      {open.value && <div class="section-body">{children}</div>}
    </section>
  );
}
