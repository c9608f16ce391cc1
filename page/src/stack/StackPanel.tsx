import "../forms/lists.css";
import "./stack.css";

import { useComputed } from "@preact/signals";

import { pathOf, useDocument } from "../forms/documents";
import { asTable, asText } from "../forms/json";
import { Trouble } from "../forms/Trouble";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";
import * as options from "../state/options";
import { failed, scene } from "../state/scene";
import { selectedJob } from "../state/selection";
import { Log } from "./Log";
import { opsOf } from "./ops";
import { StackChooser } from "./StackChooser";
import { StackEditor } from "./StackEditor";
import { Detail, Profiles } from "./Variants";

export function StackPanel() {
  const ruleName = useComputed(() => selectedJob.value?.rule ?? "").value;
  const rule = useDocument(pathOf(DocumentKind.EXPORT_RULE, ruleName)).root;
  const exported = rule && asText(asTable(rule.value).stack ?? "default");
  // A stack that is too broken to run gives no scene, and must still be found.
  const fallback = failed.value || ruleName === "" ? "default" : "";
  const name = options.stack.value || scene.value?.stack || exported || fallback;

  const path = pathOf(DocumentKind.STACK, name);
  const described = useDocument(path);
  const { root } = described;
  const table = asTable(root?.value);
  const [profile, lod] = [options.profile.value, options.lod.value ?? scene.value?.lod ?? 0];
  const profiles = (profile === undefined ? (scene.value?.profiles ?? []) : [profile]).filter(Boolean);
  const stack = { name, path, table, profiles, ops: opsOf(table, profiles, lod) };

  return (
    <>
      <div class="scroller column">
        <div class="bar">
          <StackChooser name={name} exported={exported} />
          {root && <Profiles stack={stack} pending={root.pending} />}
          {root && <Detail stack={stack} />}
        </div>
        {root ? (
          <StackEditor stack={stack} pending={root.pending} />
        ) : (
          <Trouble title="This stack cannot be read" of={described} />
        )}
      </div>
      {root && <Log ofStack={described.diagnostics} />}
    </>
  );
}
