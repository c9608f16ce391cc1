// When one limb of the source is planted. The stretches can be dragged, added and deleted.
import { apply } from "../edits/store";
import type { Contact } from "../gen/rigcast/v1/scene_pb";
import { fps, goTo, lastFrame } from "../state/playback";
import { panel } from "../state/selection";
import type { Frames } from "../timeline/review";
import { frameUnder, spanOf } from "../timeline/scale";
import { direct, directing, mapFrames, toSource } from "./clip";
import { Stretch } from "./Stretch";
import { useDrag } from "./useDrag";

/** The length of a contact that is added. */
const NEW_SECONDS = 0.3;

/** The frames in which any point of the limb is down. */
function stancesOf(contacts: readonly Contact[]): Frames[] {
  const stances: Frames[] = [];
  for (const { first, last } of contacts
    .flatMap(({ frames }) => frames ?? [])
    .sort((a, b) => a.first - b.first)) {
    const before = stances.at(-1);
    if (before && first <= before.last + 1) before.last = Math.max(before.last, last);
    else stances.push({ first, last });
  }
  return stances;
}

function Stance({
  chain,
  frames,
  onChange,
}: {
  chain: string;
  frames: Frames;
  onChange: (frames?: Frames) => void;
}) {
  const [shown, props] = useDrag(frames, {
    onMove: onChange,
    onClick: () => goTo(frames.first),
    onDelete: () => onChange(),
  });
  return (
    <Stretch
      name={`${chain} planted`}
      tone="ok"
      frames={shown}
      tabIndex={panel.value === "direct" ? 0 : -1}
      {...props}
    />
  );
}

export function ContactLane({ chain, contacts }: { chain: string; contacts: readonly Contact[] }) {
  const stances = stancesOf(contacts);
  function write(all: readonly Frames[]): void {
    if (directing.value === undefined) return;
    const window = mapFrames({ first: 0, last: lastFrame.value }, toSource);
    const ranges = all.map((frames) => mapFrames(frames, toSource));
    void apply(
      [direct({ case: "contacts", value: { chain, window, ranges } })],
      `Change the contacts of ${chain}`,
    );
  }
  function add(event: MouseEvent): void {
    if (!(event.target instanceof Element) || !event.target.matches(".track")) return;
    const first = frameUnder(event, event.target);
    write([
      ...stances,
      { first, last: Math.min(first + Math.round(NEW_SECONDS * fps.value), lastFrame.value) },
    ]);
  }
  return (
    <div class="lane">
      <span class="ellipsis muted" title={chain}>
        {chain}
      </span>
      <div class="track" role="group" aria-label={`Contacts of ${chain}`} onDblClick={add}>
        {contacts.map(
          ({ point, frames }) =>
            frames && (
              <span
                key={`${point} ${frames.first}`}
                class="stretch ok"
                data-point={point}
                style={spanOf(frames)}
              />
            ),
        )}
        {stances.map((frames, index) => (
          <Stance
            key={index}
            chain={chain}
            frames={frames}
            onChange={(to) => write(to ? stances.with(index, to) : stances.toSpliced(index, 1))}
          />
        ))}
      </div>
    </div>
  );
}
