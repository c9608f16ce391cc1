// A lane for each check that has findings, and for each chain that touches something.
import type { Contact } from "../gen/rigcast/v1/scene_pb";
import type { Finding } from "../gen/rigcast/v1/types_pb";
import { addShortcuts } from "../shell/shortcuts";
import { frame, goTo, lastFrame } from "../state/playback";
import { scene } from "../state/scene";
import { findings, type Frames, isWaived, marked, openFinding, showFinding } from "./review";
import { framesInWords, spanOf } from "./scale";

interface Stretch {
  finding: Finding;
  frames: Frames;
}

/** A finding that names no frames is of the whole clip. */
function stretchesOf(found: Finding[]): Stretch[] {
  const whole = [{ first: 0, last: lastFrame.value }];
  return found.flatMap((finding) =>
    (finding.frames.length > 0 ? finding.frames : whole).map((frames) => ({ finding, frames })),
  );
}

function visit({ finding, frames }: Stretch): void {
  showFinding(finding);
  marked.value = frames;
  goTo(frames.first);
}

function nextFinding(): void {
  const all = stretchesOf(findings.value).sort((one, other) => one.frames.first - other.frames.first);
  const at = all.findIndex(
    ({ finding, frames }) => finding === openFinding.value && frames.first === frame.value,
  );
  const next = (at >= 0 ? all[at + 1] : all.find(({ frames }) => frames.first >= frame.value)) ?? all[0];
  if (next) visit(next);
}

function nextContact(): void {
  const starts = (scene.value?.contacts ?? [])
    .map(({ frames }) => frames?.first ?? 0)
    .sort((one, other) => one - other);
  goTo(starts.find((start) => start > frame.value) ?? starts[0] ?? frame.value);
}

addShortcuts("Timeline", [
  { keys: "N", does: "Next finding", run: nextFinding },
  { keys: "K", does: "Next contact", run: nextContact },
]);

function CheckLane({ check, found }: { check: string; found: Finding[] }) {
  const stretches = stretchesOf(found);
  const [first] = stretches;
  return (
    <div class="lane">
      <button
        type="button"
        class={`ellipsis ${found.every(isWaived) ? "muted" : "error"}`}
        onClick={() => first && visit(first)}
      >
        {check}
      </button>
      <div class="track">
        {stretches.map(({ finding, frames }, index) => (
          <button
            type="button"
            key={index}
            class={`stretch ${isWaived(finding) ? "muted" : "error"}`}
            style={spanOf(frames)}
            tabIndex={-1}
            title={`${check}, ${framesInWords(frames)}`}
            onClick={() => visit({ finding, frames })}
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
  const checks = [...new Set(findings.value.map(({ check }) => check))];
  const chains = [...new Set(contacts.map(({ chain }) => chain))];
  return (
    <div class="lanes">
      {checks.map((check) => (
        <CheckLane
          key={check}
          check={check}
          found={findings.value.filter((finding) => finding.check === check)}
        />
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
