// Follows the daemon's events, and finds it again when it has gone.
//
// A browser opens six connections to one address, for all its tabs together. So one tab subscribes, and tells the others.
import { Code, ConnectError } from "@connectrpc/connect";

import { client, isUnreachable } from "../client";
import type { SubscribeResponse } from "../gen/rigcast/v1/rigcast_pb";
import { connection, emptyState, Mirror, type State } from "./mirror";

export { connection };

const RETRY_MS = 1000;
const SUBSCRIPTION = "subscription";

type Message =
  | { kind: "join"; tab: string }
  | { kind: "state"; state: State; tab?: string }
  | { kind: "event"; response: SubscribeResponse };

const pause = () => new Promise((wake) => setTimeout(wake, RETRY_MS));

async function subscribe(tell: (message: Message) => void): Promise<never> {
  for (;;) {
    let isRefused = false;
    try {
      tell({ kind: "state", state: { ...emptyState(), root: (await client.getStatus({})).workspace } });
      for await (const response of client.subscribe({})) tell({ kind: "event", response });
    } catch (error) {
      isRefused = ConnectError.from(error).code === Code.Unauthenticated;
    }
    tell({ kind: "state", state: { ...emptyState(), connection: isRefused ? "refused" : "lost" } });
    await pause();
  }
}

export function stayConnected(): void {
  const [channel, mirror, tab] = [new BroadcastChannel(SUBSCRIPTION), new Mirror(), crypto.randomUUID()];
  const post = (message: Message) => channel.postMessage(message);
  let [isSubscriber, hasJoined] = [false, false];
  function hear(message: Message): void {
    if (message.kind === "join") {
      if (isSubscriber) post({ kind: "state", state: mirror.state, tab: message.tab });
    } else if (message.kind === "event") {
      if (hasJoined) mirror.apply(message.response);
    } else if ((message.tab ?? tab) === tab) {
      hasJoined = true;
      mirror.replace(message.state);
    }
  }
  channel.addEventListener("message", ({ data }: MessageEvent<Message>) => hear(data));
  post({ kind: "join", tab });
  // The lock passes to the next tab when this one closes.
  void navigator.locks.request(SUBSCRIPTION, () => {
    isSubscriber = true;
    return subscribe((message) => (post(message), hear(message)));
  });
}

/** Makes a call, and again for as long as there is no daemon to take it. */
export async function patiently<Result>(call: () => Result | Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!isUnreachable(error) && ConnectError.from(error).code !== Code.Unauthenticated) throw error;
      do await pause();
      while (connection.peek() !== "live");
    }
  }
}
