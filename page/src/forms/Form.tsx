// A form for one table of a document, made from its schema's fields.
import "./forms.css";

import { type Signal, useSignal } from "@preact/signals";

import type { Action, Json } from "../edits/actions";
import { Button } from "../widgets/Button";
import { Control } from "./Control";
import { append, removeEntry } from "./entries";
import { asList, asTable } from "./json";
import { blank, type Field, prose, type Shape } from "./schema";
import { change, effective, entryOf, keyOf, type Slot } from "./slot";
import { TextInput } from "./TextInput";
import { Texts } from "./Texts";

interface Hints {
  /** By key, the names that a field can take. Under `KEY keys`, those that a table's keys can. */
  names?: Record<string, readonly string[] | undefined>;
  /** By key, what else must change with a field. */
  also?: Record<string, (value: Json | undefined) => Action[]>;
  /** By key, what adds an entry to a list of texts in a way of its own. It returns whether it did. */
  adders?: Record<string, (text: string) => boolean>;
  /** Text takes effect as it is typed. */
  live?: boolean;
}

interface Context extends Hints {
  /** The help of the field that was last pointed at or focused. */
  help: Signal<string>;
}

function captionOf(key: string): string {
  const words = key.replaceAll("_", " ").replace(/\b(lod|fps)\b/, (word) => word.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

interface EntriesProps {
  field: Field;
  item: Shape;
  slot: Slot;
  context: Context;
}

/** The entries of a list, or of a table whose keys the user chooses. */
function Entries({ field, item, slot, context }: EntriesProps) {
  const [label, isList] = [captionOf(field.key), field.shape.kind === "list"];
  const keys: (string | number)[] = isList
    ? [...asList(effective(slot)).keys()]
    : Object.keys(asTable(effective(slot)));
  return (
    <div class="entries grow">
      {keys.map((key) => {
        const title = typeof key === "number" ? `${label} ${key + 1}` : key;
        const entry = entryOf(slot, key);
        return (
          <div class={item.kind === "record" ? "card" : ""} key={key} role="group" aria-label={title}>
            <div class="row">
              {(item.kind === "record" || !isList) && (
                <span class="ellipsis grow" title={title}>
                  {title}
                </span>
              )}
              {item.kind !== "record" && (
                <Control
                  label={title}
                  shape={item}
                  slot={entry}
                  required
                  names={context.names?.[field.key]}
                  live={context.live}
                />
              )}
              <Button icon="close" label={`Remove ${title}`} onClick={() => removeEntry(slot, key)} />
            </div>
            {item.kind === "record" && <Rows fields={item.fields} slot={entry} context={context} />}
          </div>
        );
      })}
      {isList ? (
        <Button
          icon="add"
          tone="quiet"
          aria-label={`Add to ${label}`}
          onClick={() => append(slot, blank(item))}
        >
          Add
        </Button>
      ) : (
        <TextInput
          key="new"
          label={`Add to ${label}`}
          value=""
          placeholder="Add…"
          suggestions={context.names?.[`${field.key} keys`]}
          onChange={(key) => keys.includes(key) || change(entryOf(slot, key), blank(item))}
        />
      )}
    </div>
  );
}

function Row({ field, slot, context }: { field: Field; slot: Slot; context: Context }) {
  const { key, shape, required } = field;
  const label = captionOf(key);
  const chosen =
    shape.kind === "choice" ? shape.choices.find(({ value }) => value === effective(slot)) : undefined;
  const help = [field.help, chosen?.help && `${captionOf(chosen.value)}: ${prose(chosen.help)}`]
    .join(" ")
    .trim();
  const explain = () => (context.help.value = help);
  const isSet = slot.value !== undefined;
  const isWide = "item" in shape && Object.keys(slot.value ?? slot.fallback ?? {}).length > 0;
  const control = { label, shape, slot, required, names: context.names?.[key], live: context.live };
  return (
    <div
      class={`setting ${isSet ? "set" : ""} ${isWide ? "wide" : ""}`}
      onPointerEnter={explain}
      onFocusIn={explain}
      onChange={explain}
    >
      <span title={key}>{label}</span>
      <div class="row">
        {"item" in shape ? (
          <Entries field={field} item={shape.item} slot={slot} context={context} />
        ) : shape.kind === "texts" ? (
          <Texts {...control} adder={context.adders?.[key]} />
        ) : (
          <Control {...control} />
        )}
      </div>
      {isSet && !required && (
        <Button icon="undo" label={`Reset ${label}`} onClick={() => change(slot, undefined)} />
      )}
    </div>
  );
}

function Rows({ fields, slot, context }: { fields: readonly Field[]; slot: Slot; context: Context }) {
  return fields.map((field) => (
    <Row
      key={field.key}
      field={field}
      slot={{ ...keyOf(slot, field.key, field.fallback), also: context.also?.[field.key] }}
      context={context}
    />
  ));
}

interface Props extends Hints {
  /** Groups of fields, drawn with a line between them. */
  groups: readonly (readonly Field[])[];
  slot: Slot;
  /** Stands in the place of a field's help while none is pointed at. */
  about?: string;
}

export function Form({ groups, slot, about = "", ...hints }: Props) {
  const help = useSignal("");
  return (
    <div class="form" onPointerLeave={() => (help.value = "")}>
      {groups.map(
        (fields, index) =>
          fields.length > 0 && (
            <div class="settings" key={index}>
              <Rows fields={fields} slot={slot} context={{ ...hints, help }} />
            </div>
          ),
      )}
      <Help text={help} about={about} />
    </div>
  );
}

/** Apart from the form, so that pointing at a field redraws nothing else. */
function Help({ text, about }: { text: Signal<string>; about: string }) {
  return (
    <p class="help muted" aria-live="polite">
      {text.value || about}
    </p>
  );
}

/** The fields with these keys, in this order. */
export function pick(fields: readonly Field[], keys: readonly string[]): Field[] {
  return keys.flatMap((key) => fields.filter((field) => field.key === key));
}
