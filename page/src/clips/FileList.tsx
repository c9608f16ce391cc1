import type { ExportedFile } from "../gen/rigcast/v1/files_pb";

/** More would take long to draw, and nobody reads them. */
const MOST_SHOWN = 200;
const CHANGES: Record<string, [tone: string, caption: string]> = {
  new: ["ok", "new"],
  replaced: ["warn", "replaced"],
  fresh: ["muted", "up to date"],
  failed: ["error", "fails"],
};

interface Props {
  label: string;
  files: readonly (Pick<ExportedFile, "output"> & Partial<ExportedFile>)[];
  /** How many there are, where `files` has only the first. */
  count?: number;
}

export function FileList({ label, files, count = files.length }: Props) {
  const more = count - Math.min(files.length, MOST_SHOWN);
  return (
    <ul class="file-list" aria-label={label} tabIndex={0}>
      {files.slice(0, MOST_SHOWN).map(({ output, change = "" }) => {
        const [tone, caption] = CHANGES[change] ?? [];
        return (
          <li class="row" key={output}>
            <span class="mono grow ellipsis keep-end">
              <bdi>{output}</bdi>
            </span>
            <span class={tone}>{caption}</span>
          </li>
        );
      })}
      {more > 0 && <li class="muted">and {more.toLocaleString("en")} more</li>}
    </ul>
  );
}
