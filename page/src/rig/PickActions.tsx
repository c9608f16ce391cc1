import { set } from "../edits/actions";
import { apply } from "../edits/store";
import { applyAndTell } from "../edits/tell";
import { pickedJoints } from "../state/selection";
import { Button } from "../widgets/Button";
import { counted } from "../words";
import type { OpenRig } from "./rig";

/** What can be done with the picked joints. */
export function PickActions({ rig: { name: rig, asset, described, root } }: { rig: OpenRig }) {
  const joints = [...pickedJoints.value];
  const only = joints.length === 1 ? joints[0] : undefined;
  const chain = described.chains.find((chain) => chain.joints.includes(joints.at(-1) ?? ""));
  const makeChain = () =>
    applyAndTell(
      { case: "addChain", value: { rig, asset, joints } },
      "Make chain",
      "That chain is there already.",
    );
  const addGoal = (chain: string) =>
    apply([set(root.path, ["chains", chain, "goal"], true)], `Add a goal to ${chain}`);
  const setJoint = (key: "pelvis" | "root") => (
    <Button
      disabled={only === undefined || only === described[key]}
      onClick={() => void apply([set(root.path, [key], only)], `Set ${key}`)}
    >
      Set {key}
    </Button>
  );
  return (
    <div class="bar ruled">
      <p class="muted ellipsis">
        {joints.length === 0
          ? "Pick joints here or in the viewport. Ctrl adds."
          : `Picked: ${only ?? counted(joints.length, "joint")}`}
      </p>
      <div class="row wrap spread">
        <Button
          label="From the highest picked joint to the lowest"
          disabled={joints.length === 0 || joints.join("\n") === chain?.joints.join("\n")}
          onClick={() => void makeChain()}
        >
          Make chain
        </Button>
        <Button
          label="On the end of the picked joint's chain"
          disabled={chain === undefined || chain.goal}
          onClick={() => chain && void addGoal(chain.name)}
        >
          Add goal
        </Button>
        {setJoint("pelvis")}
        {setJoint("root")}
      </div>
    </div>
  );
}
