import type { Signal } from "@preact/signals";
import type { Ref } from "preact";

import { Icon } from "../widgets/Icon";

/** Whether a text holds every word of a search, in any case. */
export function matcher(search: string): (text: string) => boolean {
  const words = search.normalize().toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => {
    if (words.length === 0) return true;
    const plain = text.normalize().toLowerCase();
    return words.every((word) => plain.includes(word));
  };
}

interface Props {
  label: string;
  text: Signal<string>;
  input?: Ref<HTMLInputElement>;
}

/** Enter and the down arrow go on to the list that it narrows. */
export function Search({ label, text, input }: Props) {
  return (
    <label class="search row grow">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        class="grow"
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        value={text.value}
        onInput={(event) => (text.value = event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" && event.key !== "ArrowDown") return;
          event.preventDefault();
          event.currentTarget.closest(".searched")?.querySelector<HTMLElement>(".list")?.focus();
        }}
      />
    </label>
  );
}
