// Sends dropped or picked files to the daemon, which adds them to the workspace.
import { signal } from "@preact/signals";

import { client } from "../client";
import { hasTrouble, tell } from "../edits/tell";
import type { Use } from "../gen/rigcast/v1/files_pb";
import { attempt } from "../state/notices";
import { selectedJob } from "../state/selection";

/** Well under the service's limit for a message. */
const PART_BYTES = 2 << 20;

/** By their paths among one another. */
export type Files = Map<string, File>;

/** From 0 to 1, while files are on their way. */
export const progress = signal<number | undefined>(undefined);
/** Files that have come, and could be a character or clips. */
export const question = signal<{ batch: string; uses: Record<string, Use> } | undefined>(undefined);

async function send(batch: string, files: Files): Promise<void> {
  const total = [...files.values()].reduce((sum, { size }) => sum + size, 1);
  let sent = 0;
  for (const [path, file] of files) {
    for (let offset = 0; offset === 0 || offset < file.size; offset += PART_BYTES) {
      const data = new Uint8Array(await file.slice(offset, offset + PART_BYTES).arrayBuffer());
      await client.upload({ batch, path, offset: BigInt(offset), data });
      progress.value = (sent += data.length) / total;
    }
  }
}

async function addBatch(batch: string, uses: Record<string, Use>): Promise<void> {
  const { undecided, summary, diagnostics } = await client.addUploads({
    batch,
    uses,
    rule: selectedJob.peek()?.rule,
  });
  if (Object.keys(undecided).length > 0) return void (question.value = { batch, uses: undecided });
  const troubles = diagnostics
    .filter((one) => hasTrouble([one]))
    .map(({ file, message }) => `${file}: ${message}`);
  const lines = [...troubles, ...summary];
  tell(lines.length > 0 ? lines : ["The workspace has all of that already."], troubles.length > 0);
}

function showProgress(work: Promise<void>): void {
  progress.value ??= 0;
  attempt(work.finally(() => (progress.value = undefined)));
}

export function add(files: Files | Promise<Files>): void {
  const batch = crypto.randomUUID();
  const isShown = ([path]: [string, File]) => !path.split("/").some((part) => part.startsWith("."));
  const work = async () => {
    await send(batch, new Map([...(await files)].filter(isShown)));
    await addBatch(batch, {});
  };
  showProgress(work());
}

export function answer(batch: string, uses: Record<string, Use>): void {
  question.value = undefined;
  showProgress(addBatch(batch, uses));
}

/** Opens the browser's own chooser, for files or for one folder. */
export function pick(what: "files" | "folder"): void {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: true,
    webkitdirectory: what === "folder",
  });
  input.addEventListener("change", () =>
    add(new Map([...(input.files ?? [])].map((file) => [file.webkitRelativePath || file.name, file]))),
  );
  input.click();
}

async function gather(entry: FileSystemEntry, into: Files): Promise<void> {
  if (entry.isFile) {
    into.set(
      entry.fullPath.slice(1),
      await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends)),
    );
    return;
  }
  // A reader gives a folder's entries a hundred at a time.
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (entries.length === 0) return;
    for (const inner of entries) await gather(inner, into);
  }
}

/** With all that is in any dropped folder. It must be called while the drop is being handled. */
export async function filesOf({ items }: DataTransfer): Promise<Files> {
  const files: Files = new Map();
  const dropped = [...items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()] as const);
  for (const [entry, file] of dropped) {
    if (entry?.isDirectory) await gather(entry, files);
    else if (file) files.set(file.name, file);
  }
  return files;
}
