import { readFileSync, renameSync } from "node:fs";

import { expect, test } from "./fixtures.mjs";

test("markup in the names of clips and joints stays text", async ({ page, workspace, open }) => {
  // The joint's two names are of one length, which keeps the GLB's offsets right.
  const [clip, old, joint] = ["<img src=x onerror=alert(1)>", "lShldrBend", "<u>arm</u>"];
  workspace.copySample(["walk"]);
  renameSync(workspace.path("assets/clips/walk.glb"), workspace.path(`assets/clips/${clip}.glb`));
  const character = readFileSync(workspace.path("assets/characters/stout.glb"), "latin1");
  workspace.write("assets/characters/stout.glb", Buffer.from(character.replaceAll(old, joint), "latin1"));
  workspace.replace("rigs/stout.toml", `"${old}"`, `"${joint}"`);
  workspace.replace("rigs/stout.toml", `${old} =`, `"${joint}" =`);
  workspace.replace("configs/exports/samples.toml", '["slim", "tall", "stout"]', '["stout"]');
  await open();

  const markup = page.locator("u, img[onerror]");
  for (const panel of ["Rig", "Pose"]) {
    await page.getByRole("tab", { name: panel }).click();
    await expect(page.getByRole("tabpanel")).toContainText(joint);
    await expect(markup).toHaveCount(0);
  }
  await expect(page.getByRole("complementary", { name: "Clips" })).toContainText(
    "img src=x onerror=alert(1)",
  );

  workspace.replace("rigs/stout.toml", `from = "${joint}"`, `from = "${clip}"`);
  await expect(page.getByTestId("viewport").getByRole("alert")).toContainText(clip);
  await expect(markup).toHaveCount(0);
});
