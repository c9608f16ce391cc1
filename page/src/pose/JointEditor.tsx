// The picked joint, in numbers.
import { Euler, MathUtils, Quaternion } from "three";

import { set } from "../edits/actions";
import { apply } from "../edits/store";
import { NumberInput } from "../forms/NumberInput";
import { Select } from "../forms/Select";
import { pickedJoints } from "../state/selection";
import { restOf } from "../viewport/motion";
import { Section } from "../widgets/Section";
import { Segmented } from "../widgets/Segmented";
import type { PoseEditor } from "./editor";
import { editedPoseOf, placing } from "./preview";

interface TripleProps {
  caption: string;
  unit: string;
  values: number[];
  step: number;
  onChange: (values: number[], gesture?: object) => void;
}

function Triple({ caption, unit, values, step, onChange }: TripleProps) {
  return (
    <div class="field">
      <span>
        {caption}, {unit}
      </span>
      <div class="row triple">
        {["X", "Y", "Z"].map((axis, index) => (
          <NumberInput
            key={axis}
            label={`${caption} ${axis}`}
            value={values[index]}
            scale={{ step }}
            onChange={(value, gesture) => onChange(values.with(index, value ?? 0), gesture)}
          />
        ))}
      </div>
    </div>
  );
}

/** Degrees from rest, intrinsic XYZ, as the rig's file has them. */
function Turn({ editor, joint }: { editor: PoseEditor; joint: number }) {
  const rest = restOf(editor.character, joint).quaternion;
  const posed = editedPoseOf(editor.character, editor.side, joint).quaternion;
  const { x, y, z } = new Euler().setFromQuaternion(rest.clone().invert().multiply(posed).normalize());
  const degrees = [x, y, z].map((angle) => Math.round(MathUtils.radToDeg(angle) * 100) / 100 || 0);
  const change = (values: number[], gesture?: object) => {
    const turn = new Quaternion().setFromEuler(
      new Euler(...(values.map(MathUtils.degToRad) as [number, number, number])),
    );
    editor.move({ side: editor.side, joint, rotation: rest.clone().multiply(turn) }, gesture);
  };
  return <Triple caption="Turn" unit="°" values={degrees} step={1} onChange={change} />;
}

function Shift({ editor, name }: { editor: PoseEditor; name: string }) {
  const { rig, poses } = editor.documents;
  const entry = poses[editor.name]?.[name];
  const table = Array.isArray(entry) ? { turn: entry } : entry;
  const change = (shift: number[], gesture?: object) =>
    void apply([set(rig.file, ["poses", editor.name, name], { ...table, shift })], `Move ${name}`, gesture);
  return <Triple caption="Shift" unit="m" values={table?.shift ?? [0, 0, 0]} step={0.01} onChange={change} />;
}

export function JointEditor({ editor }: { editor: PoseEditor }) {
  const names = editor.character.skeleton?.joints ?? [];
  const name = pickedJoints.value.at(-1) ?? "";
  const joint = names.indexOf(name);
  const isPelvis = joint === editor.character.pelvis;
  return (
    <Section title="Joint">
      <div class="field">
        <span>Picked</span>
        <Select
          label="Picked joint"
          value={joint < 0 ? "" : name}
          options={editor.character.bones.map((bone) => names[bone] ?? "")}
          none="Click one in the viewport"
          onChange={(chosen) => (pickedJoints.value = chosen === "" ? [] : [chosen])}
        />
      </div>
      {joint >= 0 && <Turn editor={editor} joint={joint} />}
      {isPelvis && editor.direct && !editor.fromAuto && <Shift editor={editor} name={name} />}
      {isPelvis && (
        <div class="field">
          <span>Gizmo</span>
          <Segmented
            label="Gizmo"
            choices={[
              ["turn", "Turn"],
              ["shift", "Shift"],
            ]}
            value={placing.value}
            onChange={(chosen) => (placing.value = chosen)}
          />
        </div>
      )}
    </Section>
  );
}
