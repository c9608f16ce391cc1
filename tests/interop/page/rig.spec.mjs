import { copyFileSync, rmSync } from "node:fs";

import { drawn, expect, test } from "./fixtures.mjs";
import { button, save } from "./panels.mjs";
import { changedLines } from "./workspace.mjs";

const RIG = "rigs/stout.toml";
const LEFT_LEG = 'LeftLeg = { from = "lThighBend", to = "lFoot", goal = true }\n';
const joint = (page, name) => page.getByRole("treeitem", { name, exact: true });

test.beforeEach(({ workspace }) => {
  workspace.copySample(["walk"]);
  workspace.replace("configs/exports/samples.toml", '["slim", "tall", "stout"]', '["stout"]');
});

test("picked joints make a named chain; goals, solvers and the pelvis are set", async ({
  page,
  workspace,
  open,
}) => {
  workspace.replace(RIG, LEFT_LEG, "");
  workspace.replace(RIG, 'pelvis = "hip"', 'pelvis = "abdomenLower"');
  const before = workspace.read(RIG);
  await open();
  await page.getByRole("tab", { name: "Rig" }).click();
  await joint(page, "hip").click();
  await button(page, "Set pelvis").click();

  await page.getByLabel("Search joints").fill("foot");
  await expect(page.getByRole("treeitem")).toHaveCount(2);
  await page.getByLabel("Filter").selectOption("Retargeted");
  await expect(page.getByRole("treeitem")).toHaveText([/^rFoot/]);
  await page.getByLabel("Filter").selectOption("In no chain");
  await expect(page.getByRole("treeitem")).toHaveText([/^lFoot/]);
  await joint(page, "lFoot").click();
  await page.getByLabel("Search joints").fill("lthighb");
  await joint(page, "lThighBend").click({ modifiers: ["Control"] });
  await button(page, "Make chain").click();
  await expect(page.getByRole("option", { name: "LeftLeg" })).toHaveAttribute("aria-selected", "true");
  await page.getByLabel("Solver", { exact: true }).selectOption("limb");
  await page.getByRole("listbox", { name: "Chains" }).press("PageUp");
  await page.keyboard.press("PageUp");
  await button(page, "Add goal").click();
  await save(page);
  expect(changedLines(before, workspace.read(RIG))).toEqual([
    '-pelvis = "abdomenLower"',
    '-Spine = { from = "abdomenLower", to = "chestUpper" }',
    '+pelvis = "hip"',
    '+Spine = { from = "abdomenLower", to = "chestUpper", goal = true }',
    '+LeftLeg = { from = "lThighBend", to = "lFoot", goal = true, solver = "limb" }',
  ]);
});

test("a role is assigned by clicking, and Fix finds the rest", async ({ page, workspace, open }) => {
  const whole = workspace.read(RIG);
  workspace.replace(RIG, 'Head = { from = "head", to = "head" }\n', "");
  workspace.replace(RIG, LEFT_LEG, "");
  const before = workspace.read(RIG);
  await open();
  await page.keyboard.press("1");
  await page.getByLabel("Search joints").fill("head");
  await joint(page, "head").click();
  await button(page, "Body").click();
  const head = button(page.getByRole("group", { name: "Body diagram" }), "Head");
  await expect(head).toContainText("Head (required): no joint");
  await head.click();
  await expect(head).toContainText("Head (required): head");
  await save(page);
  expect(changedLines(before, workspace.read(RIG))).toEqual(['+Head = { from = "head", to = "head" }']);

  await expect(page.getByText("12/15 required")).toBeVisible();
  await button(page, "Fix").click();
  await expect(page.getByText("15/15 required")).toBeVisible();
  await save(page);
  expect(changedLines(whole, workspace.read(RIG))).toEqual([]);
});

test("the automatic map becomes a file; axes and the preview mesh change", async ({
  page,
  workspace,
  open,
}) => {
  const map = "configs/maps/actor-to-stout.toml";
  rmSync(workspace.path(map));
  copyFileSync(workspace.path("assets/characters/stout.glb"), workspace.path("assets/understudy.glb"));
  const before = workspace.read(RIG);
  await open();
  await page.keyboard.press("1");
  await button(page, "Chain map").click();
  // Both edits are made while the page still takes the map for automatic.
  await expect(page.getByLabel("Source of Neck")).toBeVisible();
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route("**/DraftEdits", (route) => held.then(() => route.continue()));
  await page.getByLabel("Source of LeftRing").selectOption("LeftIndex");
  await page.getByLabel("Source of Neck").selectOption("holds its pose");
  release();
  await expect(page.getByText(/Driving nothing.*Neck/)).toBeVisible();
  await save(page);
  expect(workspace.read(map)).toContain('LeftRing = "LeftIndex"\nNeck = false\n');

  await button(page, "Set-up").click();
  const misfit = page.getByRole("tabpanel").getByText('do not fit the rig "stout"');
  await page.getByLabel("Preview mesh").selectOption("tall.glb");
  await expect(misfit).toBeVisible();
  await button(page, "Preview with another file").click();
  await page.getByLabel("Path").fill("assets/understudy.glb");
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Preview mesh")).toHaveValue("assets/understudy.glb");
  await drawn(page);
  await expect(misfit).toBeHidden();
  await expect(page.getByText("last good result")).toBeHidden();

  await page.getByLabel("Up", { exact: true }).selectOption("+Z");
  await save(page);
  expect(changedLines(before, workspace.read(RIG))).toEqual(['+up = "+Z"', '+forward = "-Y"']);
});
