// The pose's lines in the rig's file, with those that are unsaved marked.
import { highlightedJoints, pickedJoints, pickJoint } from "../state/selection";
import { Button } from "../widgets/Button";
import { Section } from "../widgets/Section";
import type { Entry, PoseEditor } from "./editor";

function inWords(entry: Entry | undefined): string {
  if (entry === undefined) return "at rest";
  const { turn, shift } = Array.isArray(entry) ? { turn: entry, shift: undefined } : entry;
  return [turn && `${turn.join("°  ")}°`, shift && `${shift.join("  ")} m`].filter(Boolean).join("  ·  ");
}

export function Changes({ editor }: { editor: PoseEditor }) {
  const { poses, savedPoses } = editor.documents;
  const [now, saved] = [poses, savedPoses].map((all) => new Map(Object.entries(all[editor.name] ?? {})));
  const joints = [...new Set([...(now?.keys() ?? []), ...(saved?.keys() ?? [])])];
  const reset = (joint: string) =>
    void editor.run({ case: "reset", value: { joints: [joint] } }, `Reset ${joint}`);
  return (
    <Section title={editor.fromAuto ? "Changes from the automatic pose" : "Changes from rest"}>
      {!editor.direct && (
        <p class="muted">
          {editor.name === "rest"
            ? "This is the pose that the file rests in."
            : "rigcast works this pose out for the pair."}{" "}
          Your first edit writes it into the rig, and has the map use it.
        </p>
      )}
      {editor.direct && joints.length === 0 && <p class="muted">None yet. Pick a joint and turn it.</p>}
      <ul class="pose-changes" onPointerLeave={() => (highlightedJoints.value = [])}>
        {joints.map((joint) => (
          <li key={joint} class="row" onPointerEnter={() => (highlightedJoints.value = [joint])}>
            <button
              type="button"
              class="row grow"
              aria-pressed={pickedJoints.value.includes(joint)}
              onClick={(event) => pickJoint(joint, event.shiftKey)}
            >
              <span class="ellipsis joint">{joint}</span>
              {inWords(now?.get(joint)) !== inWords(saved?.get(joint)) && (
                <span class="dot unsaved-dot" role="img" aria-label="Unsaved" />
              )}
              <span class="muted ellipsis figures" title={inWords(now?.get(joint))}>
                {inWords(now?.get(joint))}
              </span>
            </button>
            <Button
              icon="close"
              label={`Reset ${joint}`}
              disabled={!now?.has(joint)}
              onClick={() => reset(joint)}
            />
          </li>
        ))}
      </ul>
    </Section>
  );
}
