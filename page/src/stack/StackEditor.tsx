// The ops of one stack, and the settings of the chosen one.
import { signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";

import { apply } from "../edits/store";
import { useSchema } from "../forms/documents";
import type { Slot } from "../forms/slot";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";

import { Button } from "../widgets/Button";
import { Confirm } from "../widgets/Confirm";
import { Section } from "../widgets/Section";
import { AddOp } from "./AddOp";
import { addOp, type Command, nudgeOp, removeOp, type Stack, unwrapOp } from "./arrange";
import { kindsOf } from "./kinds";
import { OpForm } from "./OpForm";
import { OpList } from "./OpList";
import { ancestry, isWithin, keysOf, type Op, opAt, overridden, overridesOf, type Place } from "./ops";

const chosenPlace = signal<Place>([0]);

export function StackEditor({ stack, pending }: { stack: Stack; pending: boolean }) {
  const schema = useSchema(DocumentKind.STACK);
  const kinds = useMemo(() => kindsOf(schema), [schema]);
  const adding = useSignal(false);
  const chosen = opAt(stack.ops, chosenPlace.value);
  const kind = kinds.find(({ type }) => type === chosen?.type);

  // Places are indices, which mean nothing in a list that is about to change. So a command waits for the one before
  // it, and the choice follows a moved op once the list shows it in its new place.
  const [awaited, commands] = [useRef<Place>(undefined), useSignal<readonly Command[]>([])];
  const isApplying = useSignal(false);
  const removing = useSignal(false);
  useLayoutEffect(() => {
    if (pending || isApplying.value) return;
    if (awaited.current !== undefined) chosenPlace.value = awaited.current;
    awaited.current = undefined;
    const [command, ...later] = commands.value;
    if (command === undefined) return;
    commands.value = later;
    const rearrangement = command(stack, opAt(stack.ops, chosenPlace.value), slotOf);
    if (rearrangement === undefined) return;
    isApplying.value = true;
    void apply(rearrangement.actions, rearrangement.label).then((reply) => {
      awaited.current = reply && rearrangement.chosen;
      isApplying.value = false;
    });
  });
  void [commands.value, isApplying.value];
  const arrange = (command: Command) => (commands.value = [...commands.value, command]);
  const nudge = (by: 1 | -1) => arrange((stack, op) => op && nudgeOp(stack, op, by));
  const remove = () =>
    arrange((stack, op) => {
      removing.value = op !== undefined && opAt(stack.ops, [...op.place, 0]) !== undefined;
      return op && !removing.value ? removeOp(stack, op) : undefined;
    });
  const edited = stack.profiles.at(-1);

  function slotOf({ name, place, table }: Op): Slot {
    const { path, profiles } = stack;
    if (edited === undefined) return { path, pending, keys: keysOf(place), value: table };
    const value = overridesOf(stack.table, edited, name);
    const below = profiles.flatMap((profile) => ancestry(stack.table, profile)).slice(0, -1);
    const fallback = overridden(stack.table, below, name, table);
    return { path, pending, keys: ["profiles", edited, "op", name], value, fallback };
  }

  const [up, down] = chosen ? [nudgeOp(stack, chosen, -1), nudgeOp(stack, chosen, 1)] : [];
  return (
    <>
      <Section
        title="Ops"
        actions={
          <>
            <Button icon="up" label="Move up (Alt+Up)" disabled={!up} onClick={() => nudge(-1)} />
            <Button icon="down" label="Move down (Alt+Down)" disabled={!down} onClick={() => nudge(1)} />
            <Button icon="trash" label="Remove op (Delete)" disabled={!chosen} onClick={remove} />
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
          onNudge={nudge}
          onRemove={remove}
        />
      </Section>
      {chosen && kind && (
        <Section
          title="Settings"
          actions={
            <span class="muted ellipsis">
              {edited ? `${chosen.name}, in profile ${edited}` : chosen.name}
            </span>
          }
        >
          <OpForm
            key={`${chosen.place.join()} ${edited}`}
            stack={stack}
            op={chosen}
            kind={kind}
            slot={slotOf(chosen)}
          />
        </Section>
      )}
      {removing.value && chosen && (
        <Confirm
          title={`Remove ${chosen.name}`}
          submit="Keep its ops"
          onConfirm={() => arrange((stack, op) => op && unwrapOp(stack, op))}
          onClose={() => (removing.value = false)}
        >
          <p>
            It holds{" "}
            {stack.ops
              .filter((op) => op !== chosen && isWithin(op.place, chosen.place))
              .map(({ name }) => name)
              .join(", ")}
            . They can stay in its place.
          </p>
          <Button
            tone="danger"
            onClick={() => {
              removing.value = false;
              arrange((stack, op) => op && removeOp(stack, op));
            }}
          >
            Remove them too
          </Button>
        </Confirm>
      )}
      {adding.value && (
        <AddOp
          kinds={kinds}
          onAdd={(type) =>
            arrange((stack, op) =>
              addOp(
                stack,
                type,
                kinds.map((one) => one.type),
                op,
              ),
            )
          }
          onClose={() => (adding.value = false)}
        />
      )}
    </>
  );
}
