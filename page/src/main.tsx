import "./theme/base.css";
import "./theme/widgets.css";
import "./shell/shell.css";

import { render } from "preact";

import { keepToken } from "./token";
import { keepEdits } from "./edits/keep";
import { guardEdits } from "./edits/store";
import { unsaved } from "./edits/texts";
import { App } from "./shell/App";
import { listenForShortcuts } from "./shell/shortcuts";
import { followAddress } from "./state/address";
import { stayConnected } from "./state/connection";
import { runClock } from "./state/playback";
import { followScene } from "./state/scene";
import { followReview } from "./timeline/review";

keepToken();
listenForShortcuts();
guardEdits();
keepEdits();
followAddress();
followScene(unsaved);
followReview();
runClock();
render(<App />, document.body);
stayConnected();
