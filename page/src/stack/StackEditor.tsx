// The ops of one stack, and the settings of the chosen one.
import { signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";

import { apply } from "../edits/store";
import { useSchema } from "../forms/documents";
import type { Slot } from "../forms/slot";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";
import { profile } from "../state/options";
import { Button } from "../widgets/Button";
import { Section } from "../widgets/Section";
import { AddOp } from "./AddOp";
import { addOp, nudgeOp, type Rearrangement, removeOp, type Stack } from "./arrange";
import { kindsOf } from "./kinds";
import { OpForm } from "./OpForm";
import { OpList } from "./OpList";
import { ancestry, keysOf, type Op, opAt, overridden, overridesOf, type Place } from "./ops";

const chosenPlace = signal<Place>([0]);

export function StackEditor({ stack, pending }: { stack: Stack; pending: boolean }) {
  const schema = useSchema(DocumentKind.STACK);
  const kinds = useMemo(() => kindsOf(schema), [schema]);
  const adding = useSignal(false);
  const chosen = opAt(stack.ops, chosenPlace.value);
  const kind = kinds.find(({ type }) => type === chosen?.type);

  // The choice follows a moved op once the list shows it in its new place.
  const awaited = useRef<Place>(undefined);
  useLayoutEffect(() => {
    if (pending || awaited.current === undefined) return;
    chosenPlace.value = awaited.current;
    awaited.current = undefined;
  });
  function arrange(rearrangement: Rearrangement | undefined): void {
    // Places are indices, which mean nothing in a list that is about to change.
    if (rearrangement === undefined || pending) return;
    const { actions, label, chosen } = rearrangement;
    void apply(actions, label).then((reply) => (awaited.current = reply && chosen));
  }

  function slotOf({ name, place, table }: Op): Slot {
    const [path, edited] = [stack.path, profile.value];
    if (!edited) return { path, pending, keys: keysOf(place), value: table };
    const value = overridesOf(stack.table, edited, name);
    const fallback = overridden(stack.table, ancestry(stack.table, edited).slice(0, -1), name, table);
    return { path, pending, keys: ["profiles", edited, "op", name], value, fallback };
  }

  const [up, down, remove] = chosen
    ? [nudgeOp(stack, chosen, -1), nudgeOp(stack, chosen, 1), removeOp(stack, chosen)]
    : [];
  return (
    <>
      <Section
        title="Ops"
        actions={
          <>
            <Button icon="up" label="Move up (Alt+Up)" disabled={!up} onClick={() => arrange(up)} />
            <Button icon="down" label="Move down (Alt+Down)" disabled={!down} onClick={() => arrange(down)} />
            <Button
              icon="trash"
              label="Remove op (Delete)"
              disabled={!remove}
              onClick={() => arrange(remove)}
            />
            <Button icon="add" onClick={() => (adding.value = true)}>
              Add op
            </Button>
          </>
        }
      >
        <OpList
          {...{ stack, pending, chosen, slotOf }}
          onChoose={({ place }) => (chosenPlace.value = place)}
          onArrange={arrange}
        />
      </Section>
      {chosen && kind && (
        <Section
          title="Settings"
          actions={
            <span class="muted ellipsis">
              {profile.value ? `${chosen.name}, in profile ${profile.value}` : chosen.name}
            </span>
          }
        >
          <OpForm
            key={`${chosen.place.join()} ${profile.value}`}
            stack={stack}
            op={chosen}
            kind={kind}
            slot={slotOf(chosen)}
          />
        </Section>
      )}
      {adding.value && (
        <AddOp
          kinds={kinds}
          onAdd={(type) =>
            arrange(
              addOp(
                stack,
                type,
                kinds.map((one) => one.type),
                chosen,
              ),
            )
          }
          onClose={() => (adding.value = false)}
        />
      )}
    </>
  );
}
