// Brings a pose in from a file, and sends one out.
import { useSignal } from "@preact/signals";

import { client, joinParts } from "../client";
import { apply } from "../edits/store";
import { unsaved } from "../edits/texts";
import { Select } from "../forms/Select";
import { attempt } from "../state/notices";
import { frame, stance } from "../state/playback";
import { selectedJob } from "../state/selection";
import { Check } from "../widgets/Check";
import { Dialog } from "../widgets/Dialog";
import { Segmented } from "../widgets/Segmented";
import { TextField } from "../widgets/TextField";
import type { PoseEditor } from "./editor";

interface Props {
  editor: PoseEditor;
  onClose: () => void;
}

export function ImportDialog({ editor, onClose }: Props) {
  const from = useSignal<"clip" | "upload">("clip");
  const name = useSignal(editor.freeName("imported"));
  const file = useSignal(
    editor.side === "source" ? editor.character.asset : (selectedJob.peek()?.output ?? ""),
  );
  const clip = useSignal("");
  const at = useSignal(String(frame.peek()));
  const upload = useSignal<File | undefined>(undefined);

  const isTaken = name.value.trim() in editor.documents.poses;
  const replace = useSignal(false);

  async function submit(): Promise<void> {
    const value =
      from.value === "upload"
        ? { from: { case: "text", value: (await upload.value?.text()) ?? "" } as const }
        : { from: { case: "file", value: file.value } as const, clip: clip.value, frame: Number(at.value) };
    const pose = name.value.trim();
    const action = editor.action(
      { case: "import", value: { ...value, replace: isTaken && replace.value } },
      pose,
    );
    if (!(await apply([action, ...editor.use(pose)], `Import ${pose}`))) return;
    stance.value = "pose";
    onClose();
  }

  return (
    <Dialog title="Import a pose" submit="Import" onSubmit={() => attempt(submit())} onClose={onClose}>
      <TextField caption="Name" text={name} required autofocus />
      {isTaken && (
        <Check checked={replace.value} required onChange={(checked) => (replace.value = checked)}>
          <span class="warn">Replace the pose of that name</span>
        </Check>
      )}
      <div class="field">
        <span>From</span>
        <Segmented
          label="From"
          choices={[
            ["clip", "A frame of a clip"],
            ["upload", "A pose file"],
          ]}
          value={from.value}
          onChange={(chosen) => (from.value = chosen)}
        />
      </div>
      {from.value === "clip" ? (
        <>
          <TextField caption="File" text={file} placeholder="A path in the workspace" required />
          <TextField caption="Take" text={clip} placeholder="Where the file has several" />
          <TextField caption="Frame" text={at} type="number" min={0} required />
        </>
      ) : (
        <label class="field">
          <span>Pose file</span>
          <input
            type="file"
            accept=".toml"
            required
            onChange={(event) => (upload.value = event.currentTarget.files?.[0])}
          />
        </label>
      )}
    </Dialog>
  );
}

const FORMATS = [
  ["toml", "A pose file (.toml)"],
  ...["glb", "fbx", "usda", "bvh"].map((format) => [format, `The posed character (.${format})`] as const),
] as const;

async function download(editor: PoseEditor, format: string): Promise<void> {
  const { rig, asset } = editor.character;
  const pose = editor.name;
  const bytes = await joinParts(client.exportPose({ rig, asset, pose, format, unsaved: unsaved.value }));
  const href = URL.createObjectURL(new Blob([bytes]));
  Object.assign(document.createElement("a"), { href, download: `${rig}-${pose}.${format}` }).click();
  URL.revokeObjectURL(href);
}

export function ExportDialog({ editor, onClose }: Props) {
  const format = useSignal("toml");
  return (
    <Dialog
      title="Export the pose"
      submit="Export"
      onSubmit={() => attempt(download(editor, format.value).then(onClose))}
      onClose={onClose}
    >
      <div class="field">
        <span>As</span>
        <Select
          label="Format"
          eager
          value={format.value}
          options={FORMATS}
          onChange={(chosen) => (format.value = chosen)}
        />
      </div>
    </Dialog>
  );
}
