import type { ComponentChildren } from "preact";

import { Dialog } from "./Dialog";

interface Props {
  title: string;
  submit: string;
  onConfirm: () => void;
  onClose: () => void;
  children?: ComponentChildren;
}

/** Asks before something is done. */
export function Confirm({ onConfirm, ...dialog }: Props) {
  return <Dialog {...dialog} onSubmit={() => (dialog.onClose(), onConfirm())} />;
}
