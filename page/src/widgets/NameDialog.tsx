import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";

import { Dialog } from "./Dialog";
import { TextField } from "./TextField";

interface Props {
  title: string;
  submit: string;
  /** The field's caption. */
  label?: string;
  initial?: string;
  /** Names that are refused, in any case, since files may come of them. */
  taken?: readonly string[];
  onName: (name: string) => void;
  onClose: () => void;
  children?: ComponentChildren;
}

/** Asks for one name. */
export function NameDialog({ label = "Name", initial = "", taken = [], onName, children, ...dialog }: Props) {
  const text = useSignal(initial);
  const name = text.value.trim();
  const isTaken = name !== initial && taken.some((other) => other.toLowerCase() === name.toLowerCase());
  function onSubmit(): void {
    if (name === "" || isTaken) return;
    dialog.onClose();
    if (name !== initial || !taken.includes(name)) onName(name);
  }
  return (
    <Dialog {...dialog} onSubmit={onSubmit}>
      <TextField caption={label} text={text} required />
      {isTaken && (
        <p class="error" role="alert">
          That name is taken.
        </p>
      )}
      {children}
    </Dialog>
  );
}
