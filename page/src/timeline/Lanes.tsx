// Lanes for adjustments, for rejections, for each check that has findings, and for each chain that touches something.
import { AdjustmentLane } from "../direct/AdjustmentLane";
import { ContactLane } from "../direct/ContactLane";
import type { Finding } from "../gen/rigcast/v1/types_pb";
import { addShortcuts } from "../shell/shortcuts";
import { frame, goTo, lastFrame } from "../state/playback";
import { scene } from "../state/scene";
import { panel } from "../state/selection";
import { findings, type Frames, isWaived, marked, openFinding, rejections, showFinding } from "./review";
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

function RejectionLane() {
  const whole = { first: 0, last: lastFrame.value };
  if (rejections.value.length === 0) return null;
  return (
    <div class="lane">
      <span class="ellipsis error">rejected</span>
      <div class="track">
        {rejections.value.map(({ frames = whole, reason }, index) => (
          <button
            type="button"
            key={index}
            class="stretch error"
            style={spanOf(frames)}
            tabIndex={-1}
            title={`Rejected, ${framesInWords(frames)}: ${reason}`}
            onClick={() => ((marked.value = frames), goTo(frames.first))}
          />
        ))}
      </div>
    </div>
  );
}

export function Lanes() {
  const { contacts = [], directing } = scene.value ?? {};
  const checks = [...new Set(findings.value.map(({ check }) => check))];
  // Where contacts are being corrected, a limb that has none gets a lane to add them in.
  const limbs = panel.value === "direct" ? (directing?.limbs ?? []) : [];
  const chains = [...new Set([...contacts.map(({ chain }) => chain), ...limbs])];
  return (
    <div class="lanes">
      {directing?.adjustments.map((adjustment) => (
        <AdjustmentLane key={adjustment.index} adjustment={adjustment} />
      ))}
      <RejectionLane />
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
