import { chooseSide, side } from "../state/selection";
import { Segmented } from "./Segmented";

/** Chooses the character that a panel edits. */
export function SideSwitch() {
  return (
    <Segmented
      label="Character"
      choices={[
        ["source", "Source"],
        ["target", "Target"],
      ]}
      value={side.value}
      onChange={chooseSide}
    />
  );
}
