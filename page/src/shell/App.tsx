import { useComputed } from "@preact/signals";

import { Adding } from "../add/Adding";
import { DirectPanel } from "../direct/DirectPanel";
import { ClipsPanel } from "../clips/ClipsPanel";
import { SaveBar } from "../edits/SaveBar";
import { PosePanel } from "../pose/PosePanel";
import { RigPanel } from "../rig/RigPanel";
import { StackPanel } from "../stack/StackPanel";
import { totals } from "../state/workspace";
import { Timeline } from "../timeline/Timeline";
import { Viewport } from "../viewport/Viewport";
import { Notices } from "../widgets/Notices";
import { Header } from "./Header";
import { Inspector } from "./Inspector";
import { SkipLinks } from "./Regions";
import { Gate, OfflineBanner } from "./Offline";
import { ShortcutList } from "./ShortcutList";

export function App() {
  const beenLive = useComputed(() => totals.value !== undefined);
  if (!beenLive.value) return <Gate />;
  return (
    <div class="app">
      <SkipLinks />
      <Header>
        <SaveBar />
      </Header>
      <OfflineBanner />
      <aside class="left column" aria-label="Clips">
        <ClipsPanel />
      </aside>
      <main class="column">
        <Viewport />
        <Timeline />
        <Notices />
      </main>
      <Inspector rig={<RigPanel />} pose={<PosePanel />} stack={<StackPanel />} direct={<DirectPanel />} />
      <Adding />
      <ShortcutList />
    </div>
  );
}
