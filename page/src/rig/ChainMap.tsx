// Which of the source's chains drives each of the target's.
import { client } from "../client";
import { type Action, set } from "../edits/actions";
import { UnsavedMark } from "../edits/SaveBar";
import { apply } from "../edits/store";
import { applyAndTell } from "../edits/tell";
import { currentText, REMOVED } from "../edits/texts";
import { useAnswer } from "../edits/useAnswer";
import { Select } from "../forms/Select";
import { Button } from "../widgets/Button";
import { Empty } from "../widgets/Empty";
import { Icon } from "../widgets/Icon";
import { Problems } from "../widgets/Problems";
import { toneOf } from "./rig";

interface Pair {
  source: string;
  target: string;
  /** Empty for the pair's first. */
  map: string;
}

export function ChainMap(pair: Pair) {
  const { value: map, error } = useAnswer(JSON.stringify(pair), (unsaved) =>
    client.describeMap({ ...pair, unsaved }),
  );
  if (error !== undefined) return <Empty title="These rigs cannot be paired">{error}</Empty>;
  if (map === undefined) return null;

  const autoMap: Action["action"] = { case: "autoMap", value: pair };
  const sources = [...new Set(map.chains.map(({ source }) => source))].filter(Boolean).sort();
  const unused = map.chains.filter(({ target }) => target === "").map(({ source }) => source);
  const drive = (target: string, source: string) => {
    // Chains of one name pair by themselves.
    const entry = set(map.file, ["chains", target], source === target ? undefined : source || false);
    // An edit just before this one may have written the map, and writing it again would undo that.
    void apply(
      () => (map.automatic && currentText(map.file) === REMOVED ? [{ action: autoMap }, entry] : [entry]),
      `Map ${target}`,
    );
  };

  return (
    <div class="bar">
      <div class="row">
        <span class={`ellipsis muted ${map.automatic ? "" : "mono"}`} title={map.file}>
          {map.automatic ? "Automatic, until you change it" : map.file.split("/").at(-1)}
        </span>
        <UnsavedMark path={map.file} />
        <span class="grow" />
        <Button
          onClick={() => void applyAndTell(autoMap, "Pair chains", "The chains are paired that way already.")}
        >
          {map.automatic ? "Write as a file" : "Pair automatically"}
        </Button>
      </div>
      <Problems problems={map.diagnostics} />
      <div class="pairs">
        <h3 class="ellipsis">
          <span class="muted">Target</span> {pair.target}
        </h3>
        <span />
        <h3 class="ellipsis">
          <span class="muted">Source</span> {pair.source}
        </h3>
        {map.chains.map(
          ({ source, target }) =>
            target !== "" && (
              <div class={source === "" ? "pair muted" : "pair"} key={target}>
                <span class="row">
                  <span class={`dot ${toneOf(target)}`} />
                  <span class="ellipsis">{target}</span>
                </span>
                <span class="muted">{source !== "" && <Icon name="left" />}</span>
                <Select
                  label={`Source of ${target}`}
                  none="holds its pose"
                  value={source}
                  options={sources}
                  onChange={(name) => drive(target, name)}
                />
              </div>
            ),
        )}
      </div>
      {unused.length > 0 && <p class="muted">Driving nothing: {unused.join(", ")}</p>}
    </div>
  );
}
