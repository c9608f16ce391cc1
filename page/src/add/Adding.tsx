// Takes files that are dropped anywhere on the page.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";

import { Select } from "../forms/Select";
import { Use } from "../gen/rigcast/v1/files_pb";
import { Dialog } from "../widgets/Dialog";
import { Empty } from "../widgets/Empty";
import { add, answer, filesOf, progress, question } from "./upload";

const USES = [
  [String(Use.CHARACTER), "A character"],
  [String(Use.CLIPS), "Clips"],
  [String(Use.BOTH), "Both"],
] as const;

function Question({ batch, uses }: NonNullable<typeof question.value>) {
  const choose = (file: string, use: string) =>
    (question.value = { batch, uses: { ...uses, [file]: Number(use) } });
  return (
    <Dialog
      title="A character, or clips?"
      submit="Add"
      onSubmit={() => answer(batch, uses)}
      onClose={() => (question.value = undefined)}
    >
      <p class="muted">These hold both a mesh and motion. Clips are played on every character.</p>
      <div class="uses">
        {Object.keys(uses)
          .sort()
          .map((file) => (
            <label class="row" key={file}>
              <span class="grow ellipsis" title={file}>
                {file}
              </span>
              <Select
                label={`Add ${file} as`}
                eager
                value={String(uses[file])}
                options={USES}
                onChange={(use) => choose(file, use)}
              />
            </label>
          ))}
      </div>
    </Dialog>
  );
}

export function Adding() {
  const isOver = useSignal(false);
  useEffect(() => {
    const stop = new AbortController();
    const listen = (type: "dragover" | "dragleave" | "drop", act: (files: DataTransfer) => void) =>
      addEventListener(
        type,
        (event) => {
          if (!event.dataTransfer?.types.includes("Files")) return;
          event.preventDefault();
          isOver.value = type === "dragover";
          act(event.dataTransfer);
        },
        stop,
      );
    listen("dragover", (files) => (files.dropEffect = "copy"));
    listen("dragleave", () => undefined);
    listen("drop", (files) => add(filesOf(files)));
    return () => stop.abort();
  }, []);
  const share = progress.value;
  return (
    <>
      {(isOver.value || share !== undefined) && (
        <div class="drop-cover">
          <Empty title={share === undefined ? "Drop to add characters and clips" : "Adding…"}>
            {share === undefined ? "They are copied into the workspace." : <progress value={share} />}
          </Empty>
        </div>
      )}
      {question.value && <Question {...question.value} />}
    </>
  );
}
