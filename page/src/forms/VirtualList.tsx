import "./lists.css";

import { useSignal } from "@preact/signals";
import type { ComponentChildren, HTMLAttributes } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

const SPARE_ROWS = 6;

/** What a row must put on its element. */
export interface RowProps {
  id: string;
  "aria-posinset": number;
  "aria-setsize": number;
  "data-active": boolean;
  style: { top: string; height: string };
}

interface Props<Item> extends Pick<HTMLAttributes<HTMLDivElement>, "onKeyDown" | "onPointerLeave"> {
  label: string;
  role: "listbox" | "tree" | "list";
  items: readonly Item[];
  /** The row that keys act on, which is kept in sight; -1 for none. */
  active?: number;
  multiple?: boolean;
  rowPx?: number;
  row: (item: Item, props: RowProps, index: number) => ComponentChildren;
}

/** A list that draws only the rows in sight. */
export function VirtualList<Item>({
  label,
  items,
  active = -1,
  multiple,
  rowPx = 24,
  row,
  ...rest
}: Props<Item>) {
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  const [topRow, rowsInSight] = [useSignal(0), useSignal(0)];

  useLayoutEffect(() => {
    const list = box.current;
    if (list === null) return;
    const observer = new ResizeObserver(() => (rowsInSight.value = Math.ceil(list.clientHeight / rowPx)));
    observer.observe(list);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const list = box.current;
    if (list === null || active < 0) return;
    const top = active * rowPx;
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + rowPx - list.clientHeight));
  }, [active, rowsInSight.value]);

  const first = Math.max(Math.min(topRow.value, items.length - rowsInSight.value) - SPARE_ROWS, 0);
  const drawn = items.slice(first, first + rowsInSight.value + 2 * SPARE_ROWS);
  return (
    <div
      {...rest}
      ref={box}
      class="list virtual"
      tabIndex={0}
      aria-label={label}
      aria-multiselectable={multiple}
      aria-activedescendant={active >= first && active < first + drawn.length ? `${id}-${active}` : undefined}
      onScroll={(event) => (topRow.value = Math.floor(event.currentTarget.scrollTop / rowPx))}
    >
      <div role="presentation" style={{ height: `${items.length * rowPx}px` }}>
        {drawn.map((item, offset) => {
          const index = first + offset;
          const place = { "aria-posinset": index + 1, "aria-setsize": items.length };
          const style = { top: `${index * rowPx}px`, height: `${rowPx}px` };
          return row(item, { id: `${id}-${index}`, ...place, "data-active": index === active, style }, index);
        })}
      </div>
    </div>
  );
}
