import { readFileSync } from "node:fs";

import { drawn, expect, test } from "./fixtures.mjs";
import { differences, exactly, picture, where } from "./picture.mjs";
import { changedLines } from "./workspace.mjs";

const RIG = "rigs/stout.toml";

async function save(page) {
  await drawn(page);
  await page.keyboard.press("Control+s");
  await expect(page.getByRole("img", { name: "Unsaved" })).toHaveCount(0);
  await drawn(page);
}

test("a joint is picked and turned in the viewport, and one line of the rig changes", async ({
  page,
  workspace,
  open,
}) => {
  workspace.copySample(["walk"]);
  const original = workspace.read(RIG);
  await open("out/stout/walk.glb");
  const box = await page.getByTestId("viewport").boundingBox();
  const picked = page.getByLabel("Picked joint");

  // The picked joint is the only white thing, which tells where to click for it.
  await page.keyboard.press("e");
  await picked.selectOption("lForearmBend");
  const elbow = where(await picture(page), exactly(0xffffff));
  await picked.selectOption("");
  await page.mouse.click(box.x + (elbow.left + elbow.right) / 2, box.y + (elbow.top + elbow.bottom) / 2);
  await expect(picked).toHaveValue("lForearmBend");

  const ring = where(await picture(page), exactly(0x5d9bff)).middle;
  await page.mouse.move(box.x + ring.x, box.y + ring.y);
  await page.mouse.down();
  await page.mouse.move(box.x + ring.x + 20, box.y + ring.y + 25, { steps: 3 });
  await page.mouse.up();
  await expect(
    page.getByRole("listitem").filter({ hasText: "lForearmBend" }).getByLabel("Unsaved"),
  ).toBeVisible();
  expect(workspace.read(RIG)).toBe(original);
  await save(page);
  const [removed, added, ...more] = changedLines(original, workspace.read(RIG));
  expect([removed, more]).toEqual(["-lForearmBend = [0, 14, 0]", []]);
  const [x, y, z] = JSON.parse(added.replace("+lForearmBend = ", ""));
  expect([x, y]).toEqual([0, 14]);
  expect(Math.abs(z)).toBeGreaterThan(3);

  await test.step("the blend slider changes no file until it is applied", async () => {
    const whole = await picture(page);
    await page.getByRole("slider", { name: "Blend" }).fill("50");
    expect(differences(whole, await picture(page)).count).toBeGreaterThan(400);
    await expect(page.getByRole("img", { name: "Unsaved" })).toHaveCount(0);
    await page.getByRole("button", { name: "Apply" }).click();
    await save(page);
    expect(workspace.read(RIG)).toContain("rShldrBend = [0, 0, -15]");
  });

  await test.step("a pose is copied, renamed, reset, exported, imported and deleted", async () => {
    const inUse = page.getByLabel("Pose in use");
    const named = async (button, name) => {
      await page.getByRole("button", { name: button }).click();
      await page.getByRole("dialog").getByLabel("Name").fill(name);
      await page.keyboard.press("Enter");
      await expect(inUse).toHaveValue(name);
    };
    await named("Duplicate the pose", "copy");
    await named("Rename the pose", "lowered");
    await page.getByRole("button", { name: "Reset rShldrBend" }).click();
    await drawn(page);

    await page.getByRole("button", { name: "Export the pose" }).click();
    const downloading = page.waitForEvent("download");
    await page.getByRole("button", { name: "Export", exact: true }).click();
    const file = await (await downloading).path();
    expect(readFileSync(file, "utf8")).toContain("lShldrBend = [0, 0, 15]");
    expect(readFileSync(file, "utf8")).not.toContain("rShldrBend");

    await page.getByRole("button", { name: "Delete the pose" }).click();
    await expect(inUse).toHaveValue("auto");
    await page.getByRole("button", { name: "Import a pose" }).click();
    await page.getByRole("button", { name: "A pose file" }).click();
    await page.getByLabel("Pose file").setInputFiles(file);
    await page.getByRole("button", { name: "Import", exact: true }).click();
    await expect(inUse).toHaveValue("imported");

    await page.getByRole("button", { name: "Import a pose" }).click();
    await page.getByRole("dialog").getByLabel("Name", { exact: true }).fill("imported");
    await page.keyboard.press("Enter");
    await expect(page.getByLabel("Replace the pose of that name")).toBeFocused();
    await page.keyboard.press("Escape");
    await save(page);
    expect(workspace.read(RIG)).not.toContain("lowered");
    expect(workspace.read(RIG)).toMatch(/\[poses\.imported\]\nlShldrBend = \[0, 0, 15\]/);
    expect(workspace.read("configs/maps/actor-to-stout.toml")).toContain('target_pose = "imported" # from');
  });
});

test("an edit of the automatic pose is one line, and moves that joint alone", async ({
  page,
  workspace,
  open,
}) => {
  workspace.copySample(["walk"]);
  await open("out/tall/walk.glb");
  await page.keyboard.press("g");
  await page.keyboard.press("e");
  await expect(page.getByLabel("Pose in use")).toHaveValue("auto");
  const run = async () => {
    await page.getByRole("button", { name: "Run", exact: true }).click();
    await drawn(page);
    await page.keyboard.press("Escape");
    return picture(page);
  };
  const before = await run();

  await page.getByLabel("Picked joint").selectOption("head");
  await page.getByLabel("Turn X").fill("60");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Reset head" })).toBeEnabled();
  await expect(page.getByLabel("Pose in use")).toHaveValue("auto");
  await save(page);
  expect(workspace.read("rigs/tall.toml")).toMatch(/\[poses\.auto\]\nhead = \[60, 0, 0\]\n$/);

  const after = await run();
  // The head's shadow moves too, but the floor is dark.
  const moved = differences(before, after, (red, green, blue) => Math.max(red, green, blue) > 140);
  expect(moved.count).toBeGreaterThan(30);
  expect(moved.bottom).toBeLessThan(after.height * 0.35);
});
