import { useSignal } from "@preact/signals";

import { matcher } from "../forms/Search";
import { rowAfterKey } from "../forms/listKeys";
import { Dialog } from "../widgets/Dialog";
import type { Kind } from "./kinds";

interface Props {
  kinds: readonly Kind[];
  onAdd: (type: string) => void;
  onClose: () => void;
}

/** The catalogue of ops. Typing narrows it, and Enter takes the marked one. */
export function AddOp({ kinds, onAdd, onClose }: Props) {
  const [search, marked] = [useSignal(""), useSignal(0)];
  const matches = matcher(search.value);
  const rank = ({ type }: Kind) => (type === search.value.trim() ? 0 : matches(type) ? 1 : 2);
  const found = kinds
    .filter(({ type, about }) => matches(`${type} ${about}`))
    .sort((a, b) => rank(a) - rank(b));
  function add(kind: Kind | undefined): void {
    if (kind === undefined) return;
    onClose();
    onAdd(kind.type);
  }
  return (
    <Dialog title="Add an op" wide submit="Add" onSubmit={() => add(found[marked.value])} onClose={onClose}>
      <input
        role="combobox"
        aria-label="Search ops"
        aria-controls="op-kinds"
        aria-expanded
        aria-activedescendant={`op-kind-${marked.value}`}
        placeholder="Search ops"
        value={search.value}
        onInput={(event) => ([search.value, marked.value] = [event.currentTarget.value, 0])}
        onKeyDown={(event) => {
          marked.value = rowAfterKey(event, marked.value, found.length) ?? marked.value;
          document.getElementById(`op-kind-${marked.value}`)?.scrollIntoView({ block: "nearest" });
        }}
      />
      <div class="kinds" id="op-kinds" role="listbox" aria-label="Types of op">
        {found.map((kind, index) => (
          <div
            key={kind.type}
            id={`op-kind-${index}`}
            class="item"
            role="option"
            aria-label={kind.type}
            aria-selected={index === marked.value}
            onClick={() => add(kind)}
          >
            <span>{kind.type}</span>
            <span class="muted">{kind.about}</span>
          </div>
        ))}
        {found.length === 0 && <p class="muted">No op matches.</p>}
      </div>
    </Dialog>
  );
}
