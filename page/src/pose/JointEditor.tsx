// The picked joint, in numbers.
import { useRef } from "preact/hooks";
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

/** Radians, above the rounding of a rig's file. */
const SAME_TURN = 4e-4;

function fromDegrees(degrees: readonly number[]): Quaternion {
  const [x, y, z] = degrees.map(MathUtils.degToRad);
  return new Quaternion().setFromEuler(new Euler(x, y, z));
}

/** Of the two sets of angles for a turn, the smaller. */
function toDegrees(turn: Quaternion): number[] {
  const { x, y, z } = new Euler().setFromQuaternion(turn);
  const halfTurn = (angle: number) => angle - (angle < 0 ? -Math.PI : Math.PI);
  const size = (angles: number[]) => angles.reduce((sum, angle) => sum + Math.abs(angle), 0);
  const other = [halfTurn(x), -halfTurn(y), halfTurn(z)];
  const angles = size(other) < size([x, y, z]) ? other : [x, y, z];
  return angles.map((angle) => Math.round(MathUtils.radToDeg(angle) * 100) / 100 || 0);
}

/** Degrees from rest, intrinsic XYZ, as the rig's file has them. */
function Turn({ editor, joint }: { editor: PoseEditor; joint: number }) {
  const rest = restOf(editor.character, joint).quaternion;
  const posed = editedPoseOf(editor.character, editor.side, joint).quaternion;
  const turn = rest.clone().invert().multiply(posed).normalize();
  // Many sets of angles give one turn, so those that were typed stay for as long as they give this one.
  const typed = useRef([0, 0, 0]);
  const degrees = fromDegrees(typed.current).angleTo(turn) < SAME_TURN ? typed.current : toDegrees(turn);
  const change = (values: number[], gesture?: object) => {
    typed.current = values;
    editor.move({ side: editor.side, joint, rotation: rest.clone().multiply(fromDegrees(values)) }, gesture);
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
          eager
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
