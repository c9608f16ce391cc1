import { dismiss, notices } from "../state/notices";
import { Button } from "../widgets/Button";
import { Icon } from "../widgets/Icon";

export function Notices() {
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
