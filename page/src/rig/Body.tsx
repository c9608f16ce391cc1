// Gives roles to joints: click a role and then a joint, or a joint and then a role.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";

import { applyAndTell } from "../edits/tell";
import { errorsOf } from "../forms/documents";
import { Select } from "../forms/Select";
import type { Role } from "../gen/rigcast/v1/describe_pb";
import { pickedJoints } from "../state/selection";
import { Button } from "../widgets/Button";
import { Empty } from "../widgets/Empty";
import { Diagram, roleCaption } from "./Diagram";
import { fix, jointNames, type OpenRig } from "./rig";

function Tally({ roles, noun }: { roles: readonly Role[]; noun: "required" | "optional" }) {
  const assigned = roles.filter(({ joint }) => joint !== "").length;
  return (
    <span class={`row ${noun === "required" && assigned < roles.length ? "error" : "muted"}`}>
      <span class={`key ${noun}`} />
      {assigned}/{roles.length} {noun}
    </span>
  );
}

export function Body({ rig }: { rig: OpenRig }) {
  const { roles, body, diagnostics } = rig.described;
  const chosenName = useSignal("");
  const chosen = roles.find(({ name }) => name === chosenName.value);
  const picked = pickedJoints.value.length === 1 ? pickedJoints.value[0] : undefined;

  function assign({ name: role }: Role, joint: string): void {
    const value = { rig: rig.name, asset: rig.asset, role, joint };
    void applyAndTell({ case: "assignRole", value }, `Assign ${roleCaption(role).toLowerCase()}`);
  }
  // Both are let go, so that the next click starts afresh and overwrites nothing.
  useEffect(() => {
    if (chosen === undefined || picked === undefined) return;
    assign(chosen, picked);
    chosenName.value = "";
    pickedJoints.value = [];
  }, [chosen, picked]);

  if (roles.length === 0)
    return (
      <Empty title="Only humanoids have roles">
        This rig is {body || "of another kind"}. Its chains are under Joints.
      </Empty>
    );

  const caption = ({ name, joint, required }: Role) =>
    `${roleCaption(name)}${required && !joint ? " (missing)" : ""}`;
  const hint = picked
    ? `Click a role to give it to ${picked}.`
    : chosen
      ? "Click its joint in the viewport, or choose it above."
      : "Click a role, and then its joint in the viewport.";
  return (
    <div class="bar">
      <div class="row tallies">
        <Tally roles={roles.filter(({ required }) => required)} noun="required" />
        <Tally roles={roles.filter(({ required }) => !required)} noun="optional" />
        <span class="grow" />
        <Button label="Fix stale names, and find what is missing" onClick={() => fix(rig)}>
          Fix
        </Button>
      </div>
      {errorsOf(diagnostics).length > 0 && (
        <p class="warn">While the rig has errors, roles may show as missing.</p>
      )}
      <Diagram
        roles={roles}
        chosen={chosenName.value}
        onClick={({ name }) => (chosenName.value = name === chosenName.value ? "" : name)}
      />
      <div class="field">
        <span>Role</span>
        <Select
          label="Role"
          eager
          none="—"
          value={chosenName.value}
          options={roles.map((role) => [role.name, caption(role)])}
          onChange={(name) => {
            // Its joint is chosen in the list below.
            pickedJoints.value = [];
            chosenName.value = name;
          }}
        />
      </div>
      {chosen && (
        <div class="field">
          <span>Joint</span>
          <Select
            label="Joint"
            none="None"
            value={chosen.joint}
            options={jointNames(rig)}
            onChange={(joint) => assign(chosen, joint)}
          />
        </div>
      )}
      <p class="muted">{hint}</p>
    </div>
  );
}
