import { Button } from "../widgets/Button";
import { Icon } from "../widgets/Icon";
import { Control, type ControlProps } from "./Control";
import { append, removeEntry } from "./entries";
import { asList, asText } from "./json";
import { effective, entryOf } from "./slot";
import { TextInput } from "./TextInput";

/** A list of strings: chips where they are known names, and else a line each, as for paths. */
export function Texts({
  label,
  slot,
  required,
  names,
  live,
  adder,
}: ControlProps & { adder?: (text: string) => boolean }) {
  const texts = asList(effective(slot)).map(asText);
  const remove = (index: number) => removeEntry(slot, index, required);
  return (
    <div class={names ? "texts chips grow" : "texts grow"}>
      {texts.map((text, index) =>
        names ? (
          <button
            type="button"
            class="chip"
            key={index}
            aria-label={`Remove ${text}`}
            onClick={() => remove(index)}
          >
            <span class={names.length === 0 || names.includes(text) ? "ellipsis" : "ellipsis error"}>
              {text}
            </span>
            <Icon name="close" />
          </button>
        ) : (
          <div class="row" key={index}>
            <Control
              label={`${label} ${index + 1}`}
              shape={{ kind: "text" }}
              slot={typeof slot.value === "string" ? slot : entryOf(slot, index)}
              required
              live={live}
            />
            <Button icon="close" label={`Remove ${text}`} onClick={() => remove(index)} />
          </div>
        ),
      )}
      <TextInput
        key="new"
        label={`Add to ${label}`}
        value=""
        placeholder="Add…"
        suggestions={names?.filter((name) => !texts.includes(name))}
        onChange={(text) => text.trim() !== "" && !adder?.(text.trim()) && append(slot, text.trim())}
      />
    </div>
  );
}
