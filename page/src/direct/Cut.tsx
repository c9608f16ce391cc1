// The clip's trim and its loop.
import type { Json, Table } from "../edits/actions";
import { apply } from "../edits/store";
import { asList, asText } from "../forms/json";
import type { Directing } from "../gen/rigcast/v1/scene_pb";
import { marked } from "../timeline/review";
import { Button } from "../widgets/Button";
import { Check } from "../widgets/Check";
import { Section } from "../widgets/Section";
import { direct, toSource } from "./clip";

function cut(key: string, value: Json | undefined, label: string): void {
  void apply([direct({ case: "cut", value: { key, value: JSON.stringify(value) } })], label);
}

function Range({
  caption,
  name,
  value,
  unset,
}: {
  caption: string;
  name: string;
  value?: Json;
  unset: string;
}) {
  const frames = marked.value;
  function take(): void {
    if (frames) cut(name, [toSource(frames.first), toSource(frames.last)], caption);
    // The same numbers are other frames afterwards.
    marked.value = undefined;
  }
  return (
    <div class="field" role="group" aria-label={caption}>
      <span>{caption}</span>
      <div class="row">
        <span class={`grow ellipsis ${value ? "" : "muted"}`}>
          {value ? asList(value).map(asText).join(" to ") : unset}
        </span>
        <Button
          disabled={!frames}
          label="Shift+drag on the timeline marks frames, and so do [ and ]"
          onClick={take}
        >
          Use marked
        </Button>
        <Button
          icon="undo"
          label={`Reset ${caption}`}
          disabled={!value}
          onClick={() => cut(name, undefined, `Reset ${caption}`)}
        />
      </div>
    </div>
  );
}

const SWITCHES = [
  ["close_loop", "Blend the end into the start", true, false],
  ["straighten", "Travel straight ahead", true, false],
  ["start", "Start at the origin", "origin", "source"],
] as const;

export function Cut({ directing }: { directing: Directing }) {
  const settings = JSON.parse(directing.cut) as Table;
  return (
    <Section title="Trim and loop" actions={<span class="muted">in frames of the source</span>}>
      <Range caption="Trim" name="frames" value={settings.frames} unset={`0 to ${directing.lastFrame}`} />
      <Range caption="Find a loop in" name="find_loop" value={settings.find_loop} unset="—" />
      <div>
        {SWITCHES.map(([key, caption, on, off]) => (
          <Check
            key={key}
            checked={settings[key] === on}
            onChange={(checked) => cut(key, checked ? on : off, caption)}
          >
            {caption}
          </Check>
        ))}
      </div>
    </Section>
  );
}
