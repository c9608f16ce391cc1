import "./theme/base.css";
import "./theme/widgets.css";
import "./shell/shell.css";

import { signal } from "@preact/signals";
import { render } from "preact";

import { keepToken } from "./client";
import { App } from "./shell/App";
import { listenForShortcuts } from "./shell/shortcuts";
import { stayConnected } from "./state/connection";
import { runClock } from "./state/playback";
import { followScene } from "./state/scene";

keepToken();
listenForShortcuts();
followScene(signal({}));
runClock();
render(<App />, document.body);
void stayConnected();
