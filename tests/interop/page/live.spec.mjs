import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";

import { expect, test } from "./fixtures.mjs";
import { differences, picture } from "./picture.mjs";

/** A VMC message that turns one bone about Z. */
function turn(bone, radians) {
  const text = (words) => Buffer.concat([Buffer.from(words)], (words.length + 4) & ~3);
  const numbers = Float32Array.of(0, 0, 0, 0, 0, Math.sin(radians / 2), Math.cos(radians / 2));
  return Buffer.concat([
    text("/VMC/Ext/Bone/Pos"),
    text(",sfffffff"),
    text(bone),
    Buffer.from(numbers.buffer).swap32(),
  ]);
}

test("the live page follows a stream, and says when it ends", async ({ page, workspace }) => {
  workspace.copySample([]);
  const flags = ["live", workspace.path("assets/characters/tall.glb"), "--json", "--vmc", "0"];
  const live = spawn(process.env.RIGCAST, flags, { stdio: ["ignore", "pipe", "inherit"] });
  const socket = createSocket("udp4");
  let timer;
  try {
    const said = JSON.parse(await once(live.stdout, "data"));
    await page.goto(said.page);
    await expect(page.getByRole("status")).toHaveText("tall.glb: waiting for the stream");
    expect(page.url()).not.toContain("token");

    const atRest = await picture(page);
    const port = Number(said.address.split(":")[1]);
    timer = setInterval(() => socket.send(turn("LeftUpperArm", -1.2), port, "127.0.0.1"), 100);
    await expect(page.getByRole("status")).toHaveText("tall.glb: live");
    await expect.poll(async () => differences(await picture(page), atRest).count).toBeGreaterThan(1000);
  } finally {
    clearInterval(timer);
    socket.close();
    live.kill();
  }
  await expect(page.getByRole("status")).toHaveText("rigcast live has ended");
});
