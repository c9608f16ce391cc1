// Short messages over the viewport.
import { signal } from "@preact/signals";

import { messageOf } from "../client";

export interface Notice {
  text: string;
  tone: "ok" | "error";
}

const SHOWN_MS = { ok: 4000, error: 15000 };
const MOST = 3;

export const notices = signal<readonly Notice[]>([]);

export function dismiss(notice: Notice): void {
  notices.value = notices.value.filter((other) => other !== notice);
}

export function notify(text: string, tone: Notice["tone"] = "ok"): void {
  const notice = { text, tone };
  notices.value = [...notices.peek().filter((other) => other.text !== text), notice].slice(-MOST);
  setTimeout(() => dismiss(notice), SHOWN_MS[tone]);
}

/** Lets an action run on, and tells the user if it fails. */
export function attempt(action: Promise<unknown>): void {
  action.catch((error: unknown) => notify(messageOf(error), "error"));
}
