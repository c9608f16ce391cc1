import { useComputed } from "@preact/signals";

import { ClipsPanel } from "../clips/ClipsPanel";
import { SaveBar } from "../edits/SaveBar";
import { PosePanel } from "../pose/PosePanel";
import { RigPanel } from "../rig/RigPanel";
import { StackPanel } from "../stack/StackPanel";
import { totals } from "../state/workspace";
import { Timeline } from "../timeline/Timeline";
import { Viewport } from "../viewport/Viewport";
import { Header } from "./Header";
import { Inspector } from "./Inspector";
import { Notices } from "./Notices";
import { Gate, OfflineBanner } from "./Offline";
import { ShortcutList } from "./ShortcutList";

export function App() {
  const beenLive = useComputed(() => totals.value !== undefined);
  if (!beenLive.value) return <Gate />;
  return (
    <div class="app">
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
      <Inspector rig={<RigPanel />} pose={<PosePanel />} stack={<StackPanel />} />
      <ShortcutList />
    </div>
  );
}
