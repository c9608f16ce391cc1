import { signal } from "@preact/signals";

import { dismiss, notices } from "../state/notices";
import { Button } from "./Button";
import { Icon } from "./Icon";

/** The topmost last. */
export const openDialogs = signal<readonly object[]>([]);

/** They stand in the topmost dialog while there is one, since it hides all that is behind it. */
export function Notices({ within }: { within?: object }) {
  if (openDialogs.value.at(-1) !== within) return null;
  return (
    <div class="notices" role="status">
      {notices.value.map((notice) => (
        <div class="row" key={notice.text}>
          <span class={notice.tone}>
            <Icon name={notice.tone === "ok" ? "check" : "alert"} />
          </span>
          {notice.text}
          <Button icon="close" label="Dismiss" onClick={() => dismiss(notice)} />
        </div>
      ))}
    </div>
  );
}
