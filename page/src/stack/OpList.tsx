import { useSignal } from "@preact/signals";
import type { TargetedDragEvent } from "preact";
import { useId } from "preact/hooks";

import { asNumber } from "../forms/json";
import { rowAfterKey } from "../forms/listKeys";
import { change, effective, keyOf, type Slot, useSlot } from "../forms/slot";
import { failed, scene } from "../state/scene";
import { Icon } from "../widgets/Icon";
import { counted } from "../words";
import { beside, type Command, moveOp, type Stack } from "./arrange";
import { costsOf, type Op, SUB_STACK } from "./ops";

interface Props {
  stack: Stack;
  /** An edit is on its way. */
  pending: boolean;
  chosen: Op | undefined;
  /** Where an op's settings are written: in it, or in the profile being edited. */
  slotOf: (op: Op) => Slot;
  onChoose: (op: Op) => void;
  onArrange: (command: Command) => void;
  onNudge: (by: 1 | -1) => void;
  onRemove: () => void;
}

function milliseconds(seconds: number): string {
  return `${(seconds * 1e3).toFixed(2)} ms`;
}

function Switch({ name, slot }: { name: string; slot: Slot }) {
  const [enabled, give] = useSlot(slot);
  return (
    <input
      type="checkbox"
      tabIndex={-1}
      aria-label={`Run ${name}`}
      checked={enabled !== false}
      // By the time of `change`, choosing the row has drawn the box as it was.
      onClick={() => give(enabled === false)}
    />
  );
}

const toggle: Command = (_, op, slotOf) => {
  const enabled = op && keyOf(slotOf(op), "enabled", true);
  return void (enabled && change(enabled, effective(enabled) === false));
};

function Cost({ seconds, total }: { seconds: number; total: number }) {
  return (
    <span class="cost" style={{ "--share": `${(100 * seconds) / total}%` }}>
      {milliseconds(seconds)}
    </span>
  );
}

export function OpList({ stack, pending, chosen, slotOf, onChoose, onArrange, onNudge, onRemove }: Props) {
  const id = useId();
  const dragged = useSignal<Op | undefined>(undefined);
  const over = useSignal<{ op: Op; edge: "above" | "below" } | undefined>(undefined);
  const { ops: costs = [], frames = 0 } = (failed.value ? undefined : scene.value) ?? {};
  const [seconds, implied] = costsOf(stack.ops, costs);
  const total = costs.reduce((sum, cost) => sum + cost.seconds, 0);
  const hasRun = costs.length > 0;
  const active = chosen ? stack.ops.indexOf(chosen) : -1;
  const enabledOf = (op: Op) => keyOf(slotOf(op), "enabled", true);

  function onKeyDown(event: KeyboardEvent): void {
    if (rowAfterKey(event, active, stack.ops.length) !== undefined) {
      return onArrange(({ ops }, op) => {
        const next = ops[rowAfterKey(event, op ? ops.indexOf(op) : -1, ops.length) ?? -1];
        return void (next && onChoose(next));
      });
    }
    if (event.altKey && event.key === "ArrowUp") onNudge(-1);
    else if (event.altKey && event.key === "ArrowDown") onNudge(1);
    else if (event.key === "Delete" || event.key === "Backspace") onRemove();
    else if (event.key === "Enter" || event.key === " ") onArrange(toggle);
    else return;
    event.preventDefault();
  }

  function onDragOver(event: TargetedDragEvent<HTMLElement>, op: Op): void {
    if (dragged.value === undefined) return;
    event.preventDefault();
    const { top, height } = event.currentTarget.getBoundingClientRect();
    const edge = event.clientY < top + height / 2 ? "above" : "below";
    if (over.value?.op !== op || over.value.edge !== edge) over.value = { op, edge };
  }

  function onDrop(event: DragEvent): void {
    if (dragged.value === undefined || over.value === undefined) return;
    event.preventDefault();
    const { op, edge } = over.value;
    const below = op.type === SUB_STACK ? [...op.place, 0] : beside(op.place, 1);
    const moved = dragged.value;
    if (!pending) onArrange((stack) => moveOp(stack, moved, edge === "above" ? op.place : below));
  }

  return (
    <div class="ops">
      <div
        class="list"
        role="listbox"
        aria-label="Ops"
        aria-busy={pending}
        aria-activedescendant={chosen && `${id}-${active}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onDrop={onDrop}
        onDragEnd={() => (dragged.value = over.value = undefined)}
      >
        {stack.ops.map((op, index) => {
          const [cost, maxLod, slot] = [seconds.get(op), asNumber(op.settings.max_lod), slotOf(op)];
          const weight = asNumber(op.settings.weight) ?? 1;
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              class={`item op ${op.idle ? "muted" : ""} ${over.value?.op === op ? over.value.edge : ""}`}
              style={{ "--depth": op.place.length - 1 }}
              role="option"
              aria-label={op.name}
              aria-selected={op === chosen}
              aria-checked={op.settings.enabled !== false}
              data-active={op === chosen}
              draggable
              onClick={() => onChoose(op)}
              onDragStart={(event) => {
                event.dataTransfer?.setData("text/plain", op.name);
                dragged.value = op;
              }}
              onDragOver={(event) => onDragOver(event, op)}
            >
              <Icon name="grip" />
              <Switch name={op.name} slot={enabledOf(op)} />
              <span class="ellipsis">{op.name}</span>
              {op.name !== op.type && <span class="muted">{op.type}</span>}
              <span class="grow" />
              {slot.fallback && Object.keys(slot.value ?? {}).length > 0 && (
                <span class="badge accent">profile</span>
              )}
              {weight !== 1 && <span class="muted">×{weight}</span>}
              {maxLod !== undefined && <span class="muted lod">LOD ≤ {maxLod}</span>}
              {cost === undefined ? (
                <span class="cost muted">{op.idle ?? (hasRun && "no work")}</span>
              ) : (
                <Cost seconds={cost} total={total} />
              )}
            </div>
          );
        })}
      </div>
      {implied.map((cost) => (
        <div
          class="item op implied muted"
          key={cost.op}
          title="A stack that moves goals gets a solve, if it has none"
        >
          <span class="grow">{cost.op} (implied)</span>
          <Cost seconds={cost.seconds} total={total} />
        </div>
      ))}
      {hasRun && (
        <div class="row total" data-testid="total-cost">
          <span class="grow ellipsis muted" title={`For ${counted(frames, "frame")}`}>
            Total, at {((total * 1e6) / frames).toFixed(1)} µs a frame
          </span>
          <span class="cost">{milliseconds(total)}</span>
        </div>
      )}
    </div>
  );
}
