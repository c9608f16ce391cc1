// How a rig stands, and the file that it is previewed with.
import { effect, useSignal } from "@preact/signals";

import { type Json, set } from "../edits/actions";
import { useRigs, useSchema } from "../forms/documents";
import { Form, pick } from "../forms/Form";
import { asTable, asText } from "../forms/json";
import { fieldsOf } from "../forms/schema";
import { Select } from "../forms/Select";
import type { Slot } from "../forms/slot";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";
import type { Diagnostic } from "../gen/rigcast/v1/types_pb";
import { sourceMesh, targetMesh } from "../state/options";
import { log, targetRig } from "../state/scene";
import { side } from "../state/selection";
import { Button } from "../widgets/Button";
import { NameDialog } from "../widgets/NameDialog";
import { Problems } from "../widgets/Problems";

const GROUPS = [
  ["asset", "character", "rest"],
  ["up", "forward", "unit"],
  ["pelvis", "root", "twist", "follows", "pins"],
  ["hide", "attach", "style"],
  ["markers", "shapes"],
];

// A stand-in has the skeleton of one rig, and would break the next.
effect(() => {
  void targetRig.value;
  targetMesh.value = "";
});

function PreviewMesh() {
  const mesh = side.value === "source" ? sourceMesh : targetMesh;
  const assets = new Set(useRigs().map(({ asset }) => asset));
  const asking = useSignal(false);
  const isAboutIt = ({ file, message }: Diagnostic) => file === mesh.value || message.includes(mesh.value);
  return (
    <>
      <div class="setting">
        <span>Preview mesh</span>
        <div class="row">
          <Select
            label="Preview mesh"
            none="Its own"
            value={mesh.value}
            options={[...assets].filter(Boolean).map((file) => [file, file.slice(file.lastIndexOf("/") + 1)])}
            onChange={(file) => (mesh.value = file)}
          />
        </div>
        <Button icon="edit" label="Preview with another file" onClick={() => (asking.value = true)} />
        {asking.value && (
          <NameDialog
            title="Preview with another file"
            label="Path"
            submit="Show"
            onName={(file) => (mesh.value = file)}
            onClose={() => (asking.value = false)}
          >
            <p class="muted">
              A character with the same joints, by its path in the workspace. No document changes.
            </p>
          </NameDialog>
        )}
      </div>
      {mesh.value !== "" && <Problems problems={log.value.filter(isAboutIt)} />}
    </>
  );
}

/** Works on a rig whose skeleton cannot be read, since a wrong `asset` is fixed here. */
export function SetUp({ root, joints }: { root: Slot; joints: readonly string[] }) {
  const schema = useSchema(DocumentKind.RIG);
  const fields = fieldsOf(schema, schema ?? {});
  const { up = "+Y", forward = "+Z" } = asTable(root.value);
  // Up and forward cannot share an axis, so choosing the other's moves that one aside.
  const axisOf = (value: Json) => asText(value).at(-1);
  const also = {
    up: (given: Json = "+Y") =>
      axisOf(given) === axisOf(forward)
        ? [set(root.path, ["forward"], axisOf(given) === "Z" ? "-Y" : "+Z")]
        : [],
    forward: (given: Json = "+Z") =>
      axisOf(given) === axisOf(up) ? [set(root.path, ["up"], axisOf(given) === "Y" ? "+Z" : "+Y")] : [],
  };
  const takeJoints = ["pelvis", "root", "twist", "follows", "follows keys", "pins", "pins keys", "joint"];
  return (
    <div class="bar set-up">
      <PreviewMesh />
      <Form
        groups={GROUPS.map((keys) => pick(fields, keys))}
        slot={root}
        also={also}
        names={Object.fromEntries(takeJoints.map((key) => [key, joints]))}
      />
    </div>
  );
}
