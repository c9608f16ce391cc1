// The daemon's service, over gRPC-Web.
import { Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createGrpcWebTransport } from "@connectrpc/connect-web";

import { Rigcast } from "./gen/rigcast/v1/rigcast_pb";
import { authorization } from "./token";

const authorize: Interceptor = (next) => (request) => {
  request.header.set("authorization", authorization());
  return next(request);
};

export const transport = createGrpcWebTransport({ baseUrl: location.origin, interceptors: [authorize] });
export const client = createClient(Rigcast, transport);

/** Whether a call failed for want of a daemon. A browser reports that as a `TypeError`, in words of its own. */
export function isUnreachable(error: unknown): boolean {
  const { code, cause } = ConnectError.from(error);
  return code === Code.Unavailable || (error instanceof ConnectError && cause instanceof TypeError);
}

/** What went wrong, without the status code in front. */
export function messageOf(error: unknown): string {
  return isUnreachable(error)
    ? "The daemon is not running. Run `rigcast open` in the workspace, and try again."
    : ConnectError.from(error).rawMessage;
}

/** Every page of a list call. */
export async function allPages<Reply extends { nextPageToken: string }>(
  list: (request: { page: { size: number; token: string } }) => Promise<Reply>,
): Promise<Reply[]> {
  const pages: Reply[] = [];
  let token = "";
  do {
    const reply = await list({ page: { size: 5000, token } });
    pages.push(reply);
    token = reply.nextPageToken;
  } while (token !== "");
  return pages;
}

/** The bytes of a call that answers in parts. */
export async function joinParts(
  parts: AsyncIterable<{ data: Uint8Array; size: bigint }>,
): Promise<Uint8Array<ArrayBuffer>> {
  let whole: Uint8Array<ArrayBuffer> | undefined;
  let length = 0;
  for await (const { data, size } of parts) {
    whole ??= new Uint8Array(Number(size));
    whole.set(data, length);
    length += data.length;
  }
  return whole ?? new Uint8Array();
}
