import type { ComponentChildren } from "preact";
import { useId, useRef } from "preact/hooks";

import { Button } from "./Button";
import { Icon } from "./Icon";

/** No sheet is wider. */
const WIDEST_PX = 360;

/** A button that opens settings below and to the right of itself. Escape or a click elsewhere closes them. */
export function Popover({ caption, children }: { caption: string; children: ComponentChildren }) {
  const id = useId();
  const sheet = useRef<HTMLDivElement>(null);
  const placeUnder = (button: HTMLElement) => {
    const { bottom, left } = button.getBoundingClientRect();
    sheet.current?.style.setProperty(
      "inset",
      `${bottom + 6}px auto auto ${Math.min(left, innerWidth - WIDEST_PX)}px`,
    );
  };
  return (
    <>
      <Button tone="quiet" popovertarget={id} onClick={(event) => placeUnder(event.currentTarget)}>
        {caption}
        <Icon name="down" />
      </Button>
      <div class="popover" id={id} popover="auto" ref={sheet} role="group" aria-label={caption}>
        {children}
      </div>
    </>
  );
}
