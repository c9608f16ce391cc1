// What every spec starts from:
//
//   test("…", async ({ page, workspace, open }) => {
//     workspace.copySample(["walk"]);
//     await open();
import { test as base, expect } from "@playwright/test";

import { Workspace } from "./workspace.mjs";

export { expect };

/** Waits until the viewport has drawn the result of every change made so far that the page knows of. */
export async function drawn(page) {
  await expect(page.getByTestId("viewport")).toHaveAttribute("aria-busy", "false");
}

export const test = base.extend({
  /** Empty at first. */
  workspace: async ({}, use, info) => {
    const workspace = new Workspace();
    await use(workspace);
    await workspace.remove();
    if (info.status !== info.expectedStatus) await info.attach("daemon's log", { body: workspace.log });
  },

  /** Starts the daemon and opens its page, on an output if given. A script error or blocked resource fails the test. */
  open: async ({ page, workspace }, use) => {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack));
    page.on(
      "console",
      (message) => /Content Security Policy/.test(message.text()) && errors.push(message.text()),
    );
    await use(async (output) => {
      const address = await workspace.start();
      await page.goto(output ? `${address}#${new URLSearchParams({ output })}` : address);
      await drawn(page);
      return address;
    });
    expect(errors).toEqual([]);
  },
});
