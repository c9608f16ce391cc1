import { readFileSync } from "node:fs";
import { basename } from "node:path";

import { drawn, expect, test } from "./fixtures.mjs";
import { button, rowsOf, type } from "./panels.mjs";
import { hasCorpus, inCorpus } from "./workspace.mjs";

test.skip(!hasCorpus, "RIGCAST_CORPUS is not set");

async function drop(page, file) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], name));
      return transfer;
    },
    [basename(file), readFileSync(inCorpus(file), "base64")],
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

test("an empty folder takes dropped and picked files, and plays the first result", async ({
  page,
  workspace,
  open,
}) => {
  workspace.run("open", "--print");
  workspace.run("stop");
  await open();
  const viewport = page.getByTestId("viewport");
  await expect(viewport).toContainText("Drop a character and some clips here");
  await drop(page, "characters/godette.vrm");
  await expect(viewport).toContainText("Drop clips here, to play on godette");
  const choosing = page.waitForEvent("filechooser");
  await button(page, "Choose files…").click();
  await (await choosing).setFiles(inCorpus("motion/cmu_09_11_run.fbx"));
  await expect(viewport.getByRole("heading")).toHaveText("cmu_09_11_run");
  await drawn(page);
  await expect(rowsOf(page).getByRole("img", { name: "fresh" })).toHaveCount(1);

  await test.step("a file with a mesh and motion is asked about", async () => {
    await drop(page, "characters/cesium_man.glb");
    await page.getByLabel("Add cesium_man.glb as").selectOption("A character");
    await button(page.getByRole("dialog"), "Add").click();
    await expect(rowsOf(page)).toHaveText([/cesium_man/, /godette/]);
  });

  await test.step("a path that is typed as a target gets a rig, and missing textures are told of", async () => {
    workspace.write("assets/rocketbox_male.fbx", readFileSync(inCorpus("characters/rocketbox_male.fbx")));
    await button(page, "Rules").click();
    const dialog = page.getByRole("dialog", { name: "Export rule" });
    await type(dialog.getByLabel("Add to Targets"), "assets/nobody.fbx");
    await expect(dialog.getByRole("status")).toContainText("nobody.fbx");
    await type(dialog.getByLabel("Add to Targets"), "assets/rocketbox_male.fbx");
    await expect(dialog.getByRole("list", { name: "Resulting files" })).toContainText("out/rocketbox_male/");
    await page.keyboard.press("Control+s");
    await button(dialog, "Close").click();
    await rowsOf(page).filter({ hasText: "rocketbox_male" }).click();
    await expect(viewport).toContainText(/\d textures? missing/);
  });
});
