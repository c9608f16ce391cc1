// The files that an export rule would write, with its unsaved edits.
import { client } from "../client";
import { useAnswer } from "../edits/useAnswer";
import { distinct, errorsOf } from "../forms/documents";
import { type RowProps, VirtualList } from "../forms/VirtualList";
import { type Diagnostic, type Job, JobState } from "../gen/rigcast/v1/types_pb";
import { jobs } from "../state/workspace";
import { Empty } from "../widgets/Empty";
import { Problems } from "../widgets/Problems";
import { counted } from "../words";

/** Enough to judge the names by, and quick enough to follow typing. */
const MOST_SHOWN = 1000;

function row({ output, clips, state, diagnostics }: Job, props: RowProps) {
  const source =
    clips.length === 1 ? clips[0]?.file : clips.length === 0 ? "character" : counted(clips.length, "clip");
  const failed = state === JobState.FAILED;
  return (
    <div
      {...props}
      key={output}
      class="item"
      role="listitem"
      title={diagnostics[0]?.message ?? `${output}\nfrom ${source}`}
    >
      <span class={`mono grow ellipsis keep-end ${failed ? "error" : ""}`}>
        <bdi>{output}</bdi>
      </span>
      {!jobs.value.has(output) && <span class="badge ok">new</span>}
      <span class="muted ellipsis source">{source?.split("/").at(-1)}</span>
    </div>
  );
}

export function Outcome({ rule, ofRule }: { rule: string; ofRule: readonly Diagnostic[] }) {
  const { value, error } = useAnswer(rule, (unsaved) =>
    client.previewJobs({ selection: { rules: [rule] }, unsaved, page: { size: MOST_SHOWN } }),
  );
  const planned = value?.jobs ?? [];
  const ofJobs = errorsOf(planned.flatMap(({ diagnostics }) => diagnostics)).slice(0, 3);
  const problems = distinct([...ofRule, ...(value?.diagnostics ?? []), ...ofJobs]);
  return (
    <div class="outcome column">
      <h3 class="row">
        Resulting files
        <span class="muted grow">{value?.total.toLocaleString("en")}</span>
        {value && value.total > planned.length && (
          <span class="muted">the first {planned.length.toLocaleString("en")}</span>
        )}
      </h3>
      <Problems problems={problems} />
      {planned.length > 0 ? (
        <VirtualList label="Resulting files" role="list" items={planned} row={row} />
      ) : (
        (value ?? error) && (
          <Empty title="This rule writes nothing">
            {error ?? "It needs clips that match, a target and a path."}
          </Empty>
        )
      )}
      <p class="muted">
        {"A path can hold {target}, {clip}, {name}, {file} and {rule}. Its extension picks the format."}
      </p>
    </div>
  );
}
