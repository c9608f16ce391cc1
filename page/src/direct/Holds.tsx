// Which ops are moving each limb in the frame on show.
import { frame } from "../state/playback";
import { scene } from "../state/scene";
import { Section } from "../widgets/Section";
import { directing, toSource } from "./clip";

/** The ops that hold a chain in a frame, in order. The pelvis has no chain. */
export function opsHolding(chain: string, at: number): string[] {
  const within = ({ first = 0, last = -1 } = {}, frame: number) => first <= frame && frame <= last;
  const ops = (scene.value?.holds ?? [])
    .filter((hold) => hold.chain === chain && within(hold.frames, at))
    .map(({ op }) => op);
  const isAdjusted = directing.value?.adjustments.some(
    ({ subject, frames }) => subject === (chain || "pelvis") && within(frames, toSource(at)),
  );
  return [...new Set(ops), ...(isAdjusted ? ["adjust"] : [])];
}

export function Holds() {
  const handles = (directing.value?.handles ?? []).map(({ part }) =>
    part.case === "chain" ? part.value : "",
  );
  const chains = [...new Set([...handles, ...(scene.value?.holds ?? []).map(({ chain }) => chain)])];
  return (
    <Section title="Held by" actions={<span class="muted">at frame {frame}</span>}>
      <ul>
        {chains.map((chain) => (
          <li class="field" key={chain}>
            <span class="ellipsis">{chain || "pelvis"}</span>
            <span class="ellipsis">{opsHolding(chain, frame.value).join(", ") || "—"}</span>
          </li>
        ))}
      </ul>
    </Section>
  );
}
