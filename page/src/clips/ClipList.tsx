import { useComputed } from "@preact/signals";

import { rowAfterKey } from "../forms/listKeys";
import { type RowProps, VirtualList } from "../forms/VirtualList";
import { selectedJob, subject } from "../state/selection";
import { ReviewMark, StateMark, WorstFigure } from "./JobMarks";
import { type Row, rows, shown, standingOf } from "./rows";
import { tick, ticked } from "./ticks";

/** Two lines, so that neither a clip's name nor its target's is cut short. */
const ROW_PX = 40;

function play({ output, clip }: Row): void {
  subject.value = { kind: "job", output, clip };
}

function formatOf({ output }: Row): string {
  return output.slice(output.lastIndexOf(".") + 1);
}

export function ClipList() {
  const items = shown.value;
  const hasFormats = useComputed(() => new Set(rows.value.map(formatOf)).size > 1).value;
  const playing = useComputed(() => {
    const now = subject.value;
    return now?.kind === "job"
      ? `${now.output}\n${now.clip || (selectedJob.value?.clips[0]?.name ?? "")}`
      : "";
  });
  const active = useComputed(() => shown.value.findIndex(({ id }) => id === playing.value)).value;

  function tickUpTo(index: number): void {
    const from = active < 0 ? index : active;
    tick(items.slice(Math.min(from, index), Math.max(from, index) + 1), true);
  }

  function toggle(row: Row): void {
    tick([row], !ticked.value.has(row.output));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const index = rowAfterKey(event, active, items.length) ?? -1;
    const [next, current] = [items[index], items[active]];
    if (next && event.shiftKey) tickUpTo(index);
    if (next) return play(next);
    if (event.key === "Enter" && current) toggle(current);
    else if (event.key === "a" && (event.ctrlKey || event.metaKey)) tick(items, true);
    else if (event.key === "Escape" && ticked.value.size > 0) tick(rows.value, false);
    else return;
    event.preventDefault();
  }

  function row(item: Row, props: RowProps, index: number) {
    const { job, review } = standingOf(item);
    if (job === undefined) return null;
    function onClick(event: MouseEvent): void {
      if (event.shiftKey) tickUpTo(index);
      else if (event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) toggle(item);
      else play(item);
    }
    const isTicked = ticked.value.has(item.output);
    return (
      <div
        {...props}
        key={item.id}
        class="item"
        role="option"
        aria-selected={index === active}
        aria-checked={isTicked}
        title={item.output}
        onClick={onClick}
      >
        <input type="checkbox" tabIndex={-1} aria-label={`Tick ${item.output}`} checked={isTicked} />
        <StateMark job={job} />
        <div class="grow">
          <div class="row">
            <span class={`grow ellipsis keep-end ${item.clip ? "" : "muted"}`}>
              <bdi>{item.clip || "character alone"}</bdi>
            </span>
            {hasFormats && <span class="muted mono">{formatOf(item)}</span>}
            <ReviewMark review={review} />
          </div>
          <div class="row details">
            <span class="grow muted ellipsis clip-target">{item.target}</span>
            <WorstFigure job={job} review={review} />
          </div>
        </div>
      </div>
    );
  }

  return (
    <VirtualList
      label="Clips"
      role="listbox"
      rowPx={ROW_PX}
      items={items}
      active={active}
      row={row}
      onKeyDown={onKeyDown}
    />
  );
}
