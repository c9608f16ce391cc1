// The control for a value that fits on a line.
import { asList, asNumber, asText } from "./json";
import { NumberInput } from "./NumberInput";
import type { Shape } from "./schema";
import { Select } from "./Select";
import { type Slot, useSlot } from "./slot";
import { TextInput } from "./TextInput";

export interface ControlProps {
  label: string;
  shape: Shape;
  slot: Slot;
  required?: boolean;
  /** The names that it can take, where they are known. */
  names?: readonly string[];
  /** Text takes effect as it is typed. */
  live?: boolean;
}

const PARTS: Record<number, string[]> = { 2: ["from", "to"], 3: ["x", "y", "z"] };

export function Control({ label, shape, slot, required, names, live }: ControlProps) {
  const [value, give] = useSlot(slot);
  const giveText = (text: string, gesture?: object) =>
    give(text === "" && !required ? undefined : text, gesture);
  const none = required || slot.fallback ? undefined : "—";
  switch (shape.kind) {
    case "switch":
      return (
        <input
          type="checkbox"
          aria-label={label}
          checked={value === true}
          indeterminate={value === undefined}
          onChange={(event) => give(event.currentTarget.checked)}
        />
      );
    case "number":
      return (
        <NumberInput
          label={label}
          value={asNumber(value)}
          scale={shape.scale}
          placeholder="—"
          onChange={(number, gesture) => (number !== undefined || !required) && give(number, gesture)}
        />
      );
    case "vector": {
      const numbers = Array.from({ length: shape.length }, (_, index) => asNumber(asList(value)[index]));
      const withPart = (part: number, number = 0) => numbers.with(part, number).map((one) => one ?? 0);
      return numbers.map((number, part) => (
        <NumberInput
          key={part}
          label={`${label} ${PARTS[shape.length]?.[part] ?? part + 1}`}
          value={number}
          scale={shape.scale}
          placeholder={PARTS[shape.length]?.[part]}
          onChange={(number, gesture) => give(withPart(part, number), gesture)}
        />
      ));
    }
    case "choice": {
      const options = shape.choices.map(({ value }) => [value, value.replaceAll("_", " ")] as const);
      return <Select label={label} value={asText(value)} options={options} none={none} onChange={giveText} />;
    }
    default:
      return names?.length ? (
        <Select label={label} value={asText(value)} options={names} none={none} onChange={giveText} />
      ) : (
        <TextInput label={label} value={asText(value)} live={live} onChange={giveText} />
      );
  }
}
