// Takes the keyboard's focus straight to a part of the page.
import { Button } from "../widgets/Button";
import { addShortcuts } from "./shortcuts";

const REGIONS = { clips: ".left", viewport: ".toolbar", timeline: ".timeline", panel: "[role=tabpanel]" };
type Region = keyof typeof REGIONS;
const NAMES = Object.keys(REGIONS) as Region[];

/** The next Tab goes to the region's first control. */
export function focusRegion(name: Region): void {
  const region = document.querySelector<HTMLElement>(REGIONS[name]);
  region?.setAttribute("tabindex", "-1");
  region?.focus();
}

function focusNext(by: number): void {
  const at = NAMES.findIndex((name) => document.activeElement?.closest(REGIONS[name]));
  focusRegion(NAMES.at((Math.max(at, by < 0 ? 0 : -1) + by) % NAMES.length) ?? "clips");
}

addShortcuts("General", [
  { keys: "F6", does: "Next part of the page", run: () => focusNext(1), whileTyping: true },
  { keys: "Shift+F6", does: "Previous part", run: () => focusNext(-1), whileTyping: true },
]);

export function SkipLinks() {
  return (
    <nav class="skip-links row" aria-label="Skip to">
      {NAMES.toReversed().map((name) => (
        <Button key={name} onClick={() => focusRegion(name)}>
          Go to the {name}
        </Button>
      ))}
    </nav>
  );
}
