import { useSignal } from "@preact/signals";

import type { Json } from "../edits/actions";
import { applyAndTell } from "../edits/tell";
import { useSchema } from "../forms/documents";
import { Form, pick } from "../forms/Form";
import { asTable, asText, own } from "../forms/json";
import { rowAfterKey } from "../forms/listKeys";
import { fieldsOf } from "../forms/schema";
import { keyOf } from "../forms/slot";
import { type RowProps, VirtualList } from "../forms/VirtualList";
import { type Chain, DocumentKind } from "../gen/rigcast/v1/describe_pb";
import { highlightedJoints, pickedJoints } from "../state/selection";
import { Button } from "../widgets/Button";
import { Icon } from "../widgets/Icon";
import { NameDialog } from "../widgets/NameDialog";
import { Section } from "../widgets/Section";
import { jointNames, type OpenRig, toneOf } from "./rig";

/** Without a namespace such as `mixamorig:`, which would fill the row. */
function short(joint: Json | undefined): string {
  return asText(joint).replace(/^.*:/, "");
}

function ChainForm({ rig, chain }: { rig: OpenRig; chain: Chain }) {
  const schema = useSchema(DocumentKind.RIG);
  const fields = fieldsOf(schema?.$defs?.ChainSpec, schema ?? {});
  const joints = jointNames(rig);
  return (
    <Form
      groups={[pick(fields, ["from", "to", "skip", "goal", ...(chain.goal ? ["solver", "limits"] : [])])]}
      slot={keyOf(keyOf(rig.root, "chains"), chain.name)}
      names={{ from: joints, to: joints, skip: joints }}
    />
  );
}

export function Chains({ rig }: { rig: OpenRig }) {
  const { chains } = rig.described;
  const renaming = useSignal(false);
  // A chain stays chosen through edits that break it or move its ends, until other joints are picked.
  const clicked = useSignal({ name: "", picked: [] as readonly string[] });
  const picked = pickedJoints.value;
  const chosen =
    chains.find(({ name }) => name === clicked.value.name && picked === clicked.value.picked) ??
    chains.findLast(({ joints }) => joints.includes(picked.at(-1) ?? ""));
  const active = chosen ? chains.indexOf(chosen) : -1;

  function choose({ name, joints }: Chain): void {
    pickedJoints.value = joints;
    clicked.value = { name, picked: joints };
  }
  const rename = (name: string, to = "") =>
    void applyAndTell(
      { case: "renameChain", value: { owner: rig.name, name, to } },
      `${to ? "Rename" : "Remove"} ${name}`,
    );
  const remove = ({ name }: Chain) => rename(name);

  function onKeyDown(event: KeyboardEvent): void {
    const next = chains[rowAfterKey(event, active, chains.length) ?? -1];
    if (next) choose(next);
    else if (chosen && (event.key === "Delete" || event.key === "Backspace")) remove(chosen);
    else if (chosen && event.key === "F2") renaming.value = true;
  }

  function row(chain: Chain, props: RowProps) {
    const { from, to } = asTable(own(asTable(asTable(rig.root.value).chains), chain.name));
    return (
      <div
        {...props}
        key={chain.name}
        class="item chain"
        role="option"
        aria-label={chain.name}
        aria-selected={chain === chosen}
        onClick={() => choose(chain)}
        onPointerEnter={() => (highlightedJoints.value = chain.joints)}
      >
        <span class={`dot ${toneOf(chain.name)}`} />
        <span class="ellipsis">{chain.name}</span>
        <span class="muted grow ellipsis">{from === to ? short(from) : `${short(from)} → ${short(to)}`}</span>
        {chain.goal && (
          <span class="muted" role="img" aria-label="goal" title={`Has a goal; solver ${chain.solver}`}>
            <Icon name="follow" />
          </span>
        )}
      </div>
    );
  }

  return (
    <Section
      title="Chains"
      actions={
        <>
          <Button
            icon="edit"
            label="Rename chain (F2)"
            disabled={!chosen}
            onClick={() => (renaming.value = true)}
          />
          <Button
            icon="trash"
            label="Remove chain (Delete)"
            disabled={!chosen}
            onClick={() => chosen && remove(chosen)}
          />
        </>
      }
    >
      {chains.length === 0 ? (
        <p class="muted">No chains yet. Pick joints and make one, or let Fix find them.</p>
      ) : (
        <div class="chains column">
          <VirtualList
            label="Chains"
            role="listbox"
            items={chains}
            {...{ active, row, onKeyDown }}
            onPointerLeave={() => (highlightedJoints.value = [])}
          />
        </div>
      )}
      {chosen && (
        <div onFocusIn={() => (clicked.value = { name: chosen.name, picked })}>
          <ChainForm key={chosen.name} rig={rig} chain={chosen} />
        </div>
      )}
      {chosen && renaming.value && (
        <NameDialog
          title={`Rename ${chosen.name}`}
          submit="Rename"
          initial={chosen.name}
          taken={chains.map(({ name }) => name)}
          onName={(name) => rename(chosen.name, name)}
          onClose={() => (renaming.value = false)}
        >
          <p class="muted">
            Maps, stacks and clips that name it follow. A humanoid's roles come from the standard names.
          </p>
        </NameDialog>
      )}
    </Section>
  );
}
