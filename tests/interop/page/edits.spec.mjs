import { drawn, expect, test } from "./fixtures.mjs";
import { button, number, save, type } from "./panels.mjs";
import { changedLines, hasCorpus } from "./workspace.mjs";

test.skip(!hasCorpus, "RIGCAST_CORPUS is not set");

const STACK = "configs/stacks/grounded.toml";
const RIG = "rigs/cesium_man.toml";

test.beforeEach(async ({ workspace, open }) => {
  workspace.initReal("cesium_man.glb");
  await open();
});

test("a change made elsewhere is merged by key, and never overwritten", async ({ page, workspace }) => {
  const before = workspace.read(STACK);
  const dialog = page.getByRole("dialog", { name: "Unsaved edits" });
  await type(number(page, "Scale vertical"), "0.5");
  await expect(button(page, "1 unsaved file")).toBeVisible();
  workspace.replace(STACK, 'type = "pelvis"', 'type = "pelvis"\nweight = 0.9');
  await expect(number(page, "Weight")).toHaveValue("0.9");
  await save(page);
  expect(changedLines(before, workspace.read(STACK))).toEqual(["+weight = 0.9", "+scale_vertical = 0.5"]);

  await test.step("undoing the edit leaves their line", async () => {
    await page.keyboard.press("Control+z");
    await save(page);
    expect(changedLines(before, workspace.read(STACK))).toEqual(["+weight = 0.9"]);
  });

  await type(number(page, "Scale vertical"), "0.7");
  await type(number(page, "Scale horizontal"), "0.8");
  await drawn(page);
  workspace.replace(STACK, 'type = "pelvis"', 'scale_vertical = 2\ntype = "pelvis"');
  const theirs = workspace.read(STACK);
  await page.keyboard.press("Control+s");
  await expect(dialog).toContainText("op.pelvis.scale_vertical is 0.7 here, and 2 there");
  expect(workspace.read(STACK)).toBe(theirs);
  await button(dialog, "Discard").click();
  await expect(number(page, "Scale vertical")).toHaveValue("2");
  await page.keyboard.press("Control+z");
  await expect(number(page, "Scale vertical")).toHaveValue("0.7");

  workspace.replace(STACK, "scale_vertical = 2", "scale_vertical = 3");
  await button(page, "1 file changed elsewhere").click();
  await button(dialog, "Keep theirs").click();
  await button(dialog, "Save").click();
  await expect(dialog).toBeHidden();
  expect(changedLines(before, workspace.read(STACK)).sort()).toEqual([
    "+scale_horizontal = 0.8",
    "+scale_vertical = 3",
    "+weight = 0.9",
  ]);
});

test("an action on several files is undone and discarded as one", async ({ page, workspace }) => {
  const [map] = workspace.list("configs/maps");
  const rig = workspace.read(RIG);
  workspace.delete(map);
  await page.keyboard.press("2");
  await expect(page.getByTestId("build-state")).toContainText("fresh");
  await drawn(page);
  const addPose = async () => {
    await button(page, "New pose").click();
    await type(page.getByRole("dialog").getByLabel("Name"), "tired");
    await expect(page.getByLabel("Pose in use")).toHaveValue("tired");
  };
  await addPose();
  await save(page);
  expect(workspace.read(map)).toContain('"tired"');
  await page.keyboard.press("Control+z");
  await save(page);
  expect([workspace.exists(map), workspace.read(RIG)]).toEqual([false, rig]);

  await expect(page.getByLabel("Pose in use")).toHaveValue("auto");
  await addPose();
  await button(page, "2 unsaved files").click();
  await button(page.getByRole("region", { name: RIG }), "Discard, in all 2 files").click();
  await expect(page.getByLabel("Pose in use")).toHaveValue("auto");
  await expect(button(page, "Save")).toBeDisabled();

  await page.keyboard.press("1");
  await page.getByRole("option", { name: "Spine", exact: true }).click();
  await page.keyboard.press("F2");
  await type(page.getByRole("dialog").getByLabel("Name"), "Back");
  await expect(page.getByText('renamed the chain "Spine" to "Back"')).toBeVisible();
});

test("what is typed with no daemon is kept, across a reload too", async ({ page, workspace }) => {
  await type(number(page, "Scale vertical"), "0.5");
  await drawn(page);
  await workspace.stop();
  await expect(page.getByRole("alert")).toContainText("The daemon is not running");
  await type(number(page, "Scale horizontal"), "0.8");
  await button(page, "Export this clip…").click();
  await page.keyboard.press("Escape");
  await expect(number(page, "Scale horizontal")).toHaveValue("0.8");
  await expect(page.locator("body")).not.toContainText("Failed to fetch");
  await workspace.start();
  await drawn(page);

  page.on("dialog", (question) => question.accept());
  await page.reload();
  await expect(number(page, "Scale horizontal")).toHaveValue("0.8");
  await page.keyboard.press("Control+z");
  await expect(number(page, "Scale horizontal")).toHaveValue("1");
  await save(page);
  expect(workspace.read(STACK)).toContain("scale_vertical = 0.5");
});
