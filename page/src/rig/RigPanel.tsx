import "./rig.css";

import { signal } from "@preact/signals";
import { useEffect, useLayoutEffect } from "preact/hooks";

import { client } from "../client";
import { UnsavedMark } from "../edits/SaveBar";
import { useAnswer } from "../edits/useAnswer";
import { distinct, errorsOf, pathOf, useDocument } from "../forms/documents";
import { Trouble } from "../forms/Trouble";
import { DocumentKind } from "../gen/rigcast/v1/describe_pb";
import { Severity } from "../gen/rigcast/v1/types_pb";
import { sourceMesh } from "../state/options";
import { failed, scene, targetRig } from "../state/scene";
import { highlightedJoints, pickedJoints, side, subject } from "../state/selection";
import { Button } from "../widgets/Button";
import { Empty } from "../widgets/Empty";
import { Problems } from "../widgets/Problems";
import { Segmented } from "../widgets/Segmented";
import { SideSwitch } from "../widgets/SideSwitch";
import { Body } from "./Body";
import { ChainMap } from "./ChainMap";
import { Chains } from "./Chains";
import { Hierarchy } from "./Hierarchy";
import { PickActions } from "./PickActions";
import { fix, jointNames, type OpenRig } from "./rig";
import { RigChooser, SourceChooser, sourceRig } from "./RigChooser";
import { SetUp } from "./SetUp";

const VIEWS = [
  ["joints", "Joints"],
  ["body", "Body"],
  ["map", "Chain map"],
  ["setUp", "Set-up"],
] as const;

const view = signal<(typeof VIEWS)[number][0]>("joints");

function NoSource() {
  if (subject.value?.kind === "builtIn")
    return (
      <Empty title="A built-in motion has no rig file">Choose a clip to edit its rig and its map.</Empty>
    );
  if (!failed.value) return null;
  return (
    <Empty title="Which rig is this clip on?">
      <p>It could not be solved, so that is not known.</p>
      <SourceChooser />
    </Empty>
  );
}

function RigProblems({ rig }: { rig: OpenRig }) {
  const problems = distinct(rig.described.diagnostics).filter(({ severity }) => severity !== Severity.NOTE);
  if (problems.length === 0) return null;
  return (
    <div class="bar ruled rig-problems" role="status">
      <Problems problems={problems} />
      {errorsOf(problems).length > 0 && view.value !== "body" && (
        <Button onClick={() => fix(rig)}>Fix</Button>
      )}
    </div>
  );
}

function RigView({ name }: { name: string }) {
  const isTarget = side.value === "target";
  // Never a preview mesh, or Fix would fix the rig to fit that.
  const asset = isTarget || sourceMesh.value !== "" ? "" : (scene.value?.source?.asset ?? "");
  const request = { rig: name, asset, source: isTarget ? sourceRig.value : "" };
  const document = useDocument(pathOf(DocumentKind.RIG, name));
  const { value: described, error } = useAnswer(JSON.stringify(request), (unsaved) =>
    client.describeRig({ ...request, unsaved }),
  );
  const { root } = document;
  if (root === undefined) return <Trouble title="This rig cannot be read" of={document} />;
  const rig = described && { name, asset, described, root };
  return (
    <>
      {view.value === "setUp" && <SetUp root={root} joints={rig ? jointNames(rig) : []} />}
      {rig && view.value === "joints" && (
        <>
          <Hierarchy joints={rig.described.joints} />
          <PickActions rig={rig} />
          <Chains rig={rig} />
        </>
      )}
      {rig && view.value === "body" && <Body rig={rig} />}
      {rig && <RigProblems rig={rig} />}
      {error !== undefined && <Empty title="This rig has no skeleton to show">{error}</Empty>}
    </>
  );
}

function Content({ name }: { name: string }) {
  if (targetRig.value === "") return <Empty title="No rig is on show">Choose a clip, or a rig above.</Empty>;
  if (name === "" || (view.value === "map" && sourceRig.value === "")) return <NoSource />;
  if (view.value !== "map") return <RigView key={name} name={name} />;
  return <ChainMap source={sourceRig.value} target={targetRig.value} map={scene.value?.map ?? ""} />;
}

export function RigPanel() {
  const name = side.value === "target" ? targetRig.value : sourceRig.value;
  // A joint that was picked in another panel would be given to the first role that is clicked.
  useLayoutEffect(() => void (pickedJoints.value = []), []);
  // No pointer leaves a row that is taken away under it.
  useEffect(() => () => void (highlightedJoints.value = []), [view.value]);
  return (
    <>
      <div class="bar rig-head">
        <div class="row">
          <SideSwitch />
          <RigChooser />
          <UnsavedMark path={pathOf(DocumentKind.RIG, name)} />
        </div>
        <Segmented
          label="View"
          choices={VIEWS}
          value={view.value}
          onChange={(chosen) => (view.value = chosen)}
        />
      </div>
      <Content name={name} />
    </>
  );
}
