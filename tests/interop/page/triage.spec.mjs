import { drawn, expect, test } from "./fixtures.mjs";
import { button, rowsOf, type } from "./panels.mjs";
import { hasCorpus } from "./workspace.mjs";

test.skip(!hasCorpus, "RIGCAST_CORPUS is not set");

const OUT = "out/cesium_man/cmu_09_11_run";
const RULE = "configs/exports/clips.toml";

test.beforeEach(({ workspace }) => {
  workspace.initReal("cesium_man.glb");
  workspace.write(RULE, `${workspace.read(RULE)}[ranges]\na = [2, 12]\nb = [13, 24]\nc = [25, 36]\n`);
});

test("clips are sorted by score and filtered by verdict, and a verdict is taken back", async ({
  page,
  workspace,
  open,
}) => {
  const sunk = '[[override]]\nclips = "*/b"\n[[override.adjust]]\nchain = "LeftLeg"\noffset = [0, -0.3, 0]\n';
  workspace.write(RULE, workspace.read(RULE) + sunk);
  await page.setViewportSize({ width: 960, height: 700 });
  await open(`${OUT}/b.glb`);
  await expect(page.getByTestId("build-state")).toContainText("3 outputs fresh");
  await expect(page.getByTestId("build-state").locator(".ok")).toHaveCount(0);
  await page.getByRole("button", { name: /^\d failed review/ }).click();
  await expect(rowsOf(page).first()).toContainText(/\/bcesium_man[a-z_]+ \d/);
  const target = rowsOf(page).first().getByText("cesium_man");
  expect(await target.evaluate((name) => name.scrollWidth <= name.clientWidth)).toBe(true);

  await test.step("a reason outlives a rebuild of its clip", async () => {
    await page.keyboard.press("Shift+R");
    await page.keyboard.type("The foot is in the floor");
    workspace.replace(RULE, "-0.3", "-0.25");
    await expect.poll(() => workspace.run("status", "--wait")).toContain("3 fresh");
    await expect(page.getByLabel("Reason")).toHaveValue("The foot is in the floor");
    await type(page.getByLabel("Last frame"), "4");
    await expect(page.getByTitle("Rejected, frames 0 to 4: The foot is in the floor")).toBeVisible();
  });
  await button(page, "1 rejected").click();
  await expect(rowsOf(page)).toHaveText([/\/brejected/]);

  const approval = `configs/approvals/${OUT}/b.glb.toml`;
  await page.keyboard.press("Control+z");
  await expect.poll(() => workspace.exists(approval)).toBe(false);
  await expect(rowsOf(page)).toHaveCount(0);
  await page.keyboard.press("Control+y");
  await expect(rowsOf(page)).toHaveCount(1);

  workspace.replace(RULE, "-0.25", "-0.1");
  await button(page, "1 stale").click();
  await expect(rowsOf(page)).toHaveText([/\/bstale/]);
  await button(page, "Clear the verdict").click();
  await page.getByLabel("State").selectOption("Unreviewed");
  await expect(rowsOf(page)).toHaveCount(3);
  expect(workspace.exists(approval)).toBe(false);
});

test("an export says what it writes and leaves, and rules are copied, renamed and deleted", async ({
  page,
  workspace,
  open,
}) => {
  await open(`${OUT}/a.glb`);
  await expect(rowsOf(page).getByRole("img", { name: "fresh" })).toHaveCount(3);
  const [rules, exporting] = ["Export rule", "Export"].map((name) =>
    page.getByRole("dialog", { name, exact: true }),
  );
  await page.keyboard.press("r");
  await type(rules.getByLabel("Prefix", { exact: true }), "A_");
  await expect(rules).toContainText("A_c.glb");
  await button(rules, "Close").click();
  await drawn(page);
  await expect(page.getByTestId("viewport").getByRole("heading")).toHaveText("A_a");
  await button(page, "Export this clip…").click();
  const listed = (name) => exporting.getByRole("list", { name }).locator("bdi");
  await expect(listed("Chosen files")).toHaveText([`${OUT}/A_a.glb`]);
  await expect(listed("Other files")).toHaveCount(2);
  await expect(listed("Old files")).toHaveCount(3);
  await expect(exporting).toContainText(workspace.path(OUT));
  await exporting.getByLabel("Remove 3 old files").check();
  await button(exporting, "Save and export").click();
  await expect(page.getByText(/Exported 1 file to .*Removed 3 old files/)).toBeVisible();
  expect(["A_a", "a"].map((name) => workspace.exists(`${OUT}/${name}.glb`))).toEqual([true, false]);

  const named = async (action, name) => {
    await button(rules, action).click();
    await type(page.getByRole("dialog").last().getByLabel("Name", { exact: true }), name);
    await expect(rules.getByLabel("Rule", { exact: true })).toHaveValue(name);
  };
  await button(page, "Rules").click();
  await named("New rule", "copy");
  await named("Rename the rule", "game");
  await expect(rules).toContainText("out/game/cesium_man/cmu_09_11_run/A_a.glb");
  await rules.getByLabel("Rule", { exact: true }).selectOption("clips");
  await button(rules, "Delete the rule").click();
  await expect(rules.getByLabel("Rule", { exact: true })).toHaveValue("game");
  await page.keyboard.press("Control+s");
  await expect.poll(() => workspace.exists(RULE)).toBe(false);
  expect(workspace.read("configs/exports/game.toml")).toContain('stack = "grounded"');
  expect(workspace.exists("configs/exports/copy.toml")).toBe(false);
});
