import { drawn, expect, test } from "./fixtures.mjs";
import { button, number, op, rowsOf, save, type } from "./panels.mjs";
import { changedLines, hasCorpus } from "./workspace.mjs";

test.skip(!hasCorpus, "RIGCAST_CORPUS is not set");

const STACK = "configs/stacks/grounded.toml";
const RIG = "rigs/cesium_man.toml";
const ARM = "Skeleton_arm_joint_R";

test.beforeEach(({ workspace }) => workspace.initReal("cesium_man.glb"));

test("the pose and the rig change only when they are told to", async ({ page, workspace, open }) => {
  workspace.write(RIG, `${workspace.read(RIG)}\n[poses.own]\n${ARM} = [0, 0, 40]\n`);
  workspace.replace(workspace.list("configs/maps")[0], 'target_pose = "auto"', 'target_pose = "own"');
  await open();
  await page.keyboard.press("2");
  await page.getByRole("slider", { name: "Blend" }).fill("50");
  await button(page, "Apply").dblclick();
  await page.getByLabel("Picked joint").selectOption(ARM);
  await expect(number(page, "Turn Z")).toHaveValue("20");
  await type(number(page, "Turn Y"), "88");
  for (let presses = 0; presses < 5; presses++) await page.keyboard.press("ArrowUp");
  await drawn(page);
  await expect(number(page, "Turn Y")).toHaveValue("93");
  await expect(button(page, "Snap")).toHaveAttribute("title", /the lowest joint/);
  await save(page);
  const saved = workspace.read(RIG);
  expect(saved).toContain(`${ARM} = [0, 93, 20]`);

  await page.getByRole("tab", { name: "Rig" }).click();
  await button(page, "Body").click();
  await button(page.getByRole("group", { name: "Body diagram" }), "Left hand").click();
  await page.getByLabel("Joint", { exact: true }).focus();
  for (const key of ["ArrowUp", "ArrowUp", "ArrowUp", "ArrowUp", "Escape", "Tab"])
    await page.keyboard.press(key);
  await drawn(page);
  await expect(button(page, "Save")).toBeDisabled();
});

test("the stack shows what is exported, keeps up with quick keys, and asks about a sub-stack's ops", async ({
  page,
  workspace,
  open,
}) => {
  workspace.write(STACK, `${workspace.read(STACK)}\n[profiles.low.op.pelvis]\nscale_vertical = 0.5\n`);
  workspace.write(
    "configs/exports/clips.toml",
    `${workspace.read("configs/exports/clips.toml")}profiles = "low"\n`,
  );
  const before = workspace.read(STACK);
  await open();
  await expect(number(page, "Scale vertical")).toHaveValue("0.5");
  await type(number(page, "Scale vertical"), "0.6");
  await save(page);
  expect(changedLines(before, workspace.read(STACK))).toEqual([
    "-scale_vertical = 0.5",
    "+scale_vertical = 0.6",
  ]);

  const names = page.getByRole("listbox", { name: "Ops" }).getByRole("option");
  await op(page, "curves").click();
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press("Alt+ArrowUp");
  await expect(names.nth((await names.count()) - 4)).toHaveAccessibleName("curves");

  await op(page, "plant").click();
  await button(page, "Add op").click();
  await type(page.getByRole("combobox", { name: "Search ops" }), "stack");
  await expect(op(page, "stack")).toHaveAttribute("aria-selected", "true");
  await button(page, "Remove op (Delete)").click();
  await button(page.getByRole("dialog"), "Keep its ops").click();
  await expect(op(page, "stack")).toHaveCount(0);
  await expect(names.nth(2)).toHaveAccessibleName("plant");
});

test("keys go to playback and to the panels, and nothing overlaps at 960 px", async ({
  page,
  workspace,
  open,
}) => {
  workspace.replace(STACK, 'type = "plant"', 'type = "plant"\nenabled = false');
  await page.setViewportSize({ width: 960, height: 700 });
  await open();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("tabpanel")).toBeFocused();
  await page.keyboard.press("F6");
  await expect(page.getByRole("complementary", { name: "Clips" })).toBeFocused();

  await op(page, "plant").click();
  await page.keyboard.press("End");
  await expect(page.getByTestId("frame")).toHaveText(
    await page.getByRole("slider", { name: "Frame" }).getAttribute("aria-valuemax"),
  );
  await expect(op(page, "plant")).toHaveAttribute("aria-selected", "true");
  await page.getByLabel("All", { exact: true }).check();
  await page.keyboard.press("Space");
  await expect(button(page, "Pause (Space)")).toBeVisible();
  await page.keyboard.press("Space");
  await expect(page.getByLabel("All", { exact: true })).toBeChecked();

  await expect(button(page, "Accept")).toBeEnabled();
  await page.keyboard.press("n");
  const [viewport, finding, transport, approval] = await Promise.all(
    [".viewport", ".finding", ".transport", ".approval > :first-child"].map((part) =>
      page.locator(part).boundingBox(),
    ),
  );
  expect(finding.y).toBeGreaterThanOrEqual(viewport.y + viewport.height);
  expect(approval.x >= transport.x + transport.width || approval.y >= transport.y + transport.height).toBe(
    true,
  );
});

test("eight tabs share one subscription, and go on when the first closes", async ({
  page,
  workspace,
  open,
}) => {
  const [address, tabs] = [await open(), []];
  for (let count = 0; count < 7; count++) {
    const tab = await page.context().newPage();
    // With no canvas to draw, a tab is quick.
    await tab.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
    await tab.goto(address);
    await expect(tab.getByTestId("total-cost")).toBeVisible();
    tabs.push(tab);
  }
  await page.close();
  workspace.replace("configs/exports/clips.toml", "held_props", 'prefix = "A_"\nheld_props');
  for (const tab of tabs) await expect(rowsOf(tab)).toHaveAttribute("title", /A_cmu/);
});
