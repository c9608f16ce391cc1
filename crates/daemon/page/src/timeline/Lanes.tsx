// A lane for each finding, and for each chain that touches something.
import { computed, effect, signal } from "@preact/signals";

import type { Contact } from "../gen/rigcast/v1/scene_pb";
import type { Finding } from "../gen/rigcast/v1/types_pb";
import { addShortcuts } from "../shell/shortcuts";
import { frame, goTo, lastFrame } from "../state/playback";
import { scene } from "../state/scene";
import { findings, type Frames, isWaived, marked } from "./review";
import { framesInWords, spanOf } from "./scale";

/** The one whose message is shown. */
export const openFinding = signal<Finding | undefined>(undefined);

effect(() => {
  void findings.value;
  openFinding.value = undefined;
});

function stretchesOf(finding: Finding): Frames[] {
  return finding.frames.length > 0 ? finding.frames : [{ first: 0, last: lastFrame.value }];
}

function visit(finding: Finding, frames: Frames): void {
  openFinding.value = finding;
  marked.value = frames;
  goTo(frames.first);
}

/** Every place that the keys step through, in order of time. */
const stops = computed(() =>
  [
    ...findings.value.flatMap((finding) => stretchesOf(finding).map((frames) => ({ frames, finding }))),
    ...(scene.value?.contacts ?? []).flatMap(({ frames }) =>
      frames ? [{ frames, finding: undefined }] : [],
    ),
  ].sort((one, other) => one.frames.first - other.frames.first),
);

function nextFinding(): void {
  const all = stops.value.filter(({ finding }) => finding);
  const next = all[(all.findIndex(({ frames }) => frames === marked.value) + 1) % all.length];
  if (next?.finding) visit(next.finding, next.frames);
}

function nextContact(): void {
  const all = stops.value.filter(({ finding }) => !finding);
  const next = all.find(({ frames }) => frames.first > frame.value) ?? all[0];
  if (next) goTo(next.frames.first);
}

addShortcuts("Timeline", [
  { keys: "N", does: "Next finding", run: nextFinding },
  { keys: "K", does: "Next contact", run: nextContact },
]);

function FindingLane({ finding }: { finding: Finding }) {
  const stretches = stretchesOf(finding);
  const tone = isWaived(finding) ? "muted" : "error";
  return (
    <div class="lane">
      <button
        type="button"
        class={`ellipsis ${tone}`}
        onClick={() => stretches[0] && visit(finding, stretches[0])}
      >
        {finding.check}
      </button>
      <div class="track">
        {stretches.map((frames) => (
          <button
            type="button"
            key={frames.first}
            class={`stretch ${tone}`}
            style={spanOf(frames)}
            tabIndex={-1}
            title={`${finding.check}, ${framesInWords(frames)}`}
            onClick={() => visit(finding, frames)}
          />
        ))}
      </div>
    </div>
  );
}

function ContactLane({ chain, contacts }: { chain: string; contacts: Contact[] }) {
  return (
    <div class="lane">
      <span class="ellipsis muted" title={chain}>
        {chain}
      </span>
      <div class="track">
        {contacts.map(
          ({ point, frames }) =>
            frames && (
              <button
                type="button"
                key={`${point} ${frames.first}`}
                class="stretch ok"
                data-point={point}
                style={spanOf(frames)}
                tabIndex={-1}
                title={`${chain} ${point}, ${framesInWords(frames)}`}
                onClick={() => goTo(frames.first)}
              />
            ),
        )}
      </div>
    </div>
  );
}

export function Lanes() {
  const contacts = scene.value?.contacts ?? [];
  const chains = [...new Set(contacts.map(({ chain }) => chain))];
  return (
    <div class="lanes">
      {findings.value.map((finding, index) => (
        <FindingLane key={index} finding={finding} />
      ))}
      {chains.map((chain) => (
        <ContactLane
          key={chain}
          chain={chain}
          contacts={contacts.filter((contact) => contact.chain === chain)}
        />
      ))}
    </div>
  );
}
