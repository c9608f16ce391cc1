// Chooses the pose, and makes, names, blends and removes poses.
import { useSignal } from "@preact/signals";

import type { Action } from "../edits/actions";
import { UnsavedMark } from "../edits/SaveBar";
import { apply } from "../edits/store";
import { applyAndTell } from "../edits/tell";
import { type Option, Select } from "../forms/Select";
import { stance } from "../state/playback";
import { Button } from "../widgets/Button";
import { NameDialog } from "../widgets/NameDialog";
import { Section } from "../widgets/Section";
import { BUILT_IN, type PoseEditor } from "./editor";
import { blend } from "./preview";
import { ExportDialog, ImportDialog } from "./transfer";

interface Naming {
  title: string;
  suggestion: string;
  actions: (name: string) => Action[];
}

function Blend({ editor, ask }: { editor: PoseEditor; ask: (naming: Naming) => void }) {
  const share = blend.value;
  const percent = Math.round(share * 100);
  const command = { case: "blend", value: { share } } as const;
  // The slider goes back first, so that a second click has nothing to apply.
  function applyOnce(): void {
    if (blend.peek() === 1) return;
    blend.value = 1;
    void editor.run(command, "Blend the pose");
  }
  const asNew = () =>
    ask({
      title: "Keep the blend as a new pose",
      suggestion: editor.freeName(`${editor.name}-${percent}`),
      actions: (name) => [...editor.snapshotAs(name), editor.action(command, name)],
    });
  return (
    <>
      <label class="field" title="From the rest pose to this one. It changes no file until it is applied.">
        <span>Blend</span>
        <span class="row">
          <input
            type="range"
            class="grow"
            aria-label="Blend"
            min={0}
            max={100}
            value={percent}
            onInput={(event) => {
              stance.value = "pose";
              blend.value = event.currentTarget.valueAsNumber / 100;
            }}
          />
          <span class="percent">{percent}%</span>
        </span>
      </label>
      <div class="field">
        <span />
        <div class="row">
          <Button disabled={share === 1} onClick={applyOnce}>
            Apply
          </Button>
          <Button disabled={share === 1} onClick={asNew}>
            As a new pose…
          </Button>
        </div>
      </div>
    </>
  );
}

export function Library({ editor }: { editor: PoseEditor }) {
  const open = useSignal<Naming | "import" | "export" | undefined>(undefined);
  const close = () => (open.value = undefined);
  const ask = (asked: Naming) => (open.value = asked);
  const naming = typeof open.value === "object" ? open.value : undefined;
  const { name, written } = editor;
  const { rig, map } = editor.documents;
  const options: Option[] = [["auto", "Automatic"], ["rest", "Rest"], ...rig.poses.map((pose) => pose.name)];
  const users = rig.poses.find((pose) => pose.name === name)?.maps ?? [];

  const create = () =>
    ask({
      title: "New pose",
      suggestion: editor.freeName("pose"),
      actions: (pose) => [editor.action({ case: "create", value: {} }, pose), ...editor.use(pose)],
    });
  const duplicate = () =>
    ask({
      title: "Duplicate the pose",
      suggestion: editor.freeName(`${name}-copy`),
      actions: (pose) => editor.copyAs(pose),
    });
  const rename = () =>
    ask({
      title: "Rename the pose",
      suggestion: name,
      actions: (pose) => [editor.action({ case: "rename", value: pose })],
    });
  const remove = () =>
    void applyAndTell(editor.action({ case: "delete", value: {} }).action, `Delete ${name}`);

  return (
    <Section
      title="Retarget pose"
      actions={
        <span class="row tight">
          <Button icon="add" label="New pose" onClick={create} />
          <Button icon="copy" label="Duplicate the pose" onClick={duplicate} />
          <Button icon="edit" label="Rename the pose" disabled={!written} onClick={rename} />
          <Button icon="trash" label="Delete the pose" disabled={!written} onClick={remove} />
          <Button icon="upload" label="Import a pose" onClick={() => (open.value = "import")} />
          <Button icon="download" label="Export the pose" onClick={() => (open.value = "export")} />
        </span>
      }
    >
      <div class="field">
        <span>Rig</span>
        <span class="row">
          <span class="mono ellipsis">{rig.file}</span>
          <UnsavedMark path={rig.file} />
        </span>
      </div>
      <div class="field">
        <span>Pose in use</span>
        <span class="row">
          <Select
            label="Pose in use"
            value={name}
            options={options}
            onChange={(pose) => void apply(editor.use(pose), `Use ${pose}`)}
          />
          <UnsavedMark path={map.file} />
        </span>
      </div>
      {users.length > 1 && (
        <p class="muted">
          An edit changes {users.length} maps: {users.join(", ")}.
        </p>
      )}
      <Blend editor={editor} ask={ask} />
      {naming && (
        <NameDialog
          title={naming.title}
          submit="OK"
          initial={naming.suggestion}
          taken={[...BUILT_IN, ...rig.poses.map((pose) => pose.name)]}
          onName={(pose) => void apply(naming.actions(pose), naming.title).then(() => (blend.value = 1))}
          onClose={close}
        />
      )}
      {open.value === "import" && <ImportDialog editor={editor} onClose={close} />}
      {open.value === "export" && <ExportDialog editor={editor} onClose={close} />}
    </Section>
  );
}
