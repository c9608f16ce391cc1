import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { Button } from "./Button";
import { Notices, openDialogs } from "./Notices";

interface Props {
  title: string;
  wide?: boolean;
  onClose: () => void;
  /** With `onSubmit`, the caption of the button that Enter presses. */
  submit?: string;
  onSubmit?: () => void;
  /** What is done in it holds whether or not it is submitted, so there is nothing to cancel. */
  live?: boolean;
  children?: ComponentChildren;
}

/** A modal form, open for as long as it is rendered. */
export function Dialog({ title, wide, live, onClose, submit, onSubmit, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const shown = dialog.current;
    shown?.showModal();
    openDialogs.value = [...openDialogs.peek(), dialog];
    return () => {
      openDialogs.value = openDialogs.peek().filter((other) => other !== dialog);
      // Closing, unlike removal, gives the focus back.
      shown?.close();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      class={wide ? "dialog wide" : "dialog"}
      aria-label={title}
      onClose={(event) => event.currentTarget.isConnected && onClose()}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        <h2>{title}</h2>
        {children}
        <Notices within={dialog} />
        <footer class="row">
          <Button onClick={() => dialog.current?.close()}>{onSubmit && !live ? "Cancel" : "Close"}</Button>
          {onSubmit && (
            <Button type="submit" tone="primary">
              {submit}
            </Button>
          )}
        </footer>
      </form>
    </dialog>
  );
}
