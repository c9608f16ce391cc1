import { signal, useSignal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";

import { rowAfterKey } from "../forms/listKeys";
import { matcher, Search } from "../forms/Search";
import { Select } from "../forms/Select";
import { type RowProps, VirtualList } from "../forms/VirtualList";
import type { Joint } from "../gen/rigcast/v1/describe_pb";
import { highlightedJoints, pickedJoints, pickJoint } from "../state/selection";
import { Empty } from "../widgets/Empty";
import { Icon } from "../widgets/Icon";
import { toneOf } from "./rig";

const FILTERS: Record<string, (joint: Joint) => boolean> = {
  "In no chain": ({ chain }) => chain === "",
  "Not retargeted": ({ retargeted }) => !retargeted,
  Retargeted: ({ retargeted }) => retargeted,
};

const search = signal("");
const filter = signal("");

/** Each joint's ancestors, the topmost first. `joints` are depth first. */
function ancestorsOf(joints: readonly Joint[]): Map<string, Joint[]> {
  const line: Joint[] = [];
  return new Map(
    joints.map((joint) => {
      while ((line.at(-1)?.depth ?? -1) >= joint.depth) line.pop();
      line.push(joint);
      return [joint.name, line.slice(0, -1)];
    }),
  );
}

export function Hierarchy({ joints }: { joints: readonly Joint[] }) {
  const folded = useSignal<readonly string[]>([]);
  const ancestors = useMemo(() => ancestorsOf(joints), [joints]);
  const above = (name: string) => ancestors.get(name) ?? [];
  const picked = pickedJoints.value;
  const last = picked.at(-1) ?? "";
  // A joint that is picked in the viewport comes into sight.
  useEffect(() => {
    folded.value = folded.value.filter((name) => !above(last).some((joint) => joint.name === name));
  }, [last]);

  const [matches, passes] = [matcher(search.value), FILTERS[filter.value]];
  const isTree = search.value.trim() === "" && passes === undefined;
  const items = joints.filter((joint) =>
    isTree
      ? !above(joint.name).some(({ name }) => folded.value.includes(name))
      : (passes?.(joint) ?? true) && matches([joint.name, joint.chain, joint.role].join("\n")),
  );
  const active = items.findIndex(({ name }) => name === last);
  const parents = useMemo(
    () => new Set([...ancestors.values()].map((line) => line.at(-1)?.name)),
    [ancestors],
  );

  function fold(name: string, closed: boolean): void {
    folded.value = [...folded.value.filter((other) => other !== name), ...(closed ? [name] : [])];
  }

  /** Adds the rows from the last picked one to this, which becomes the last. */
  function pickUpTo(index: number): void {
    const from = active < 0 ? index : active;
    const run = items.slice(Math.min(from, index), Math.max(from, index) + 1).map(({ name }) => name);
    if (index < from) run.reverse();
    pickedJoints.value = [...picked.filter((name) => !run.includes(name)), ...run];
  }

  function onKeyDown(event: KeyboardEvent): void {
    const index = rowAfterKey(event, active, items.length) ?? -1;
    const next = items[index];
    if (next) return event.shiftKey ? pickUpTo(index) : pickJoint(next.name);
    if (!isTree || active < 0 || (event.key !== "ArrowLeft" && event.key !== "ArrowRight")) return;
    event.preventDefault();
    if (event.key === "ArrowRight") fold(last, false);
    else if (parents.has(last) && !folded.value.includes(last)) fold(last, true);
    else pickJoint(above(last).at(-1)?.name ?? last);
  }

  function row({ name, depth, chain, role, uses, retargeted }: Joint, props: RowProps, index: number) {
    const isOpen = isTree && parents.has(name) ? !folded.value.includes(name) : undefined;
    function onClick(event: MouseEvent): void {
      if (isOpen !== undefined && (event.target as Element).closest(".fold")) fold(name, isOpen);
      else if (event.shiftKey) pickUpTo(index);
      else pickJoint(name, event.ctrlKey || event.metaKey);
    }
    return (
      <div
        {...props}
        key={name}
        class="item joint"
        style={{ ...props.style, "--depth": isTree ? depth : 0 }}
        role="treeitem"
        aria-label={name}
        aria-level={depth + 1}
        aria-expanded={isOpen}
        aria-selected={picked.includes(name)}
        title={[name, role, ...uses].filter(Boolean).join("\n")}
        onClick={onClick}
        onPointerEnter={() => (highlightedJoints.value = [name])}
      >
        <span class="fold muted">{isOpen !== undefined && <Icon name={isOpen ? "down" : "right"} />}</span>
        <span class={`ellipsis keep-end ${retargeted ? "" : "muted"}`}>
          <bdi>{name}</bdi>
        </span>
        <span class="uses muted ellipsis">{uses.join(", ")}</span>
        {chain !== "" && <span class={`badge ${toneOf(chain)}`}>{chain}</span>}
      </div>
    );
  }

  return (
    <div class="hierarchy searched column">
      <div class="row">
        <Search label="Search joints" text={search} />
        <Select
          label="Filter"
          eager
          none="All joints"
          value={filter.value}
          options={Object.keys(FILTERS)}
          onChange={(name) => (filter.value = name)}
        />
      </div>
      {items.length === 0 ? (
        <Empty title="No joint matches" />
      ) : (
        <VirtualList
          label="Joints"
          role="tree"
          multiple
          {...{ items, active, row, onKeyDown }}
          onPointerLeave={() => (highlightedJoints.value = [])}
        />
      )}
    </div>
  );
}
