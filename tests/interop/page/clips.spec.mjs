import { rmSync } from "node:fs";

import { drawn, expect, test } from "./fixtures.mjs";
import { button } from "./panels.mjs";
import { changedLines } from "./workspace.mjs";

const RULE = "configs/exports/samples.toml";
const clipList = (page) => page.getByRole("listbox", { name: "Clips" });

test("the export rule shows the names that it gives, and ticked clips are exported", async ({
  page,
  workspace,
  open,
}) => {
  workspace.copySample(["walk", "wave"]);
  const before = workspace.read(RULE);
  await open();
  const rows = clipList(page).getByRole("option");
  await expect(rows.getByRole("img", { name: "fresh" })).toHaveCount(6);
  await expect(rows.getByRole("img", { name: "passes the checks" })).toHaveCount(6);

  await page.keyboard.press("r");
  const dialog = page.getByRole("dialog", { name: "Export rule" });
  const names = dialog.getByRole("list", { name: "Resulting files" }).locator("bdi");
  await expect(names).toHaveCount(6);
  await button(dialog, "Remove tall").click();
  await dialog.getByLabel("Prefix", { exact: true }).pressSequentially("A_");
  await expect(names).toHaveText([
    "out/slim/A_walk.glb",
    "out/slim/A_wave.glb",
    "out/stout/A_walk.glb",
    "out/stout/A_wave.glb",
  ]);
  expect(workspace.read(RULE)).toBe(before);
  await button(dialog, "Save…").click();
  await button(page.getByRole("dialog", { name: "Save" }), "Save").click();
  await expect(dialog).toBeHidden();
  expect(changedLines(before, workspace.read(RULE))).toEqual([
    '-targets = ["slim", "tall", "stout"]',
    '+targets = ["slim", "stout"]',
    '+prefix = "A_"',
  ]);

  await page.keyboard.press("/");
  await page.keyboard.type("a_wave");
  await expect(rows).toHaveCount(2);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Control+a");
  await button(page, "Export 2 files…").click();
  await button(page.getByRole("dialog"), "Export").click();
  await expect(page.getByText("Exported 2 files to")).toBeVisible();
  expect(["slim", "stout"].map((rig) => workspace.exists(`out/${rig}/A_wave.glb`))).toEqual([true, true]);
});

test("built-in motions play in a workspace with no clips", async ({ page, workspace, open }) => {
  workspace.copySample([]);
  rmSync(workspace.path(RULE));
  await open();
  await expect(page.getByRole("complementary", { name: "Clips" }).getByText("No clips yet")).toBeVisible();
  await page.getByLabel("Rig to try").selectOption("tall");
  for (const motion of ["Idle", "Wave", "Walk"]) {
    await button(page, motion).click();
    await expect(page).toHaveURL(new RegExp(`motion=${motion.toLowerCase()}&rig=tall`));
    await drawn(page);
    await expect(page.getByTestId("total-cost")).toContainText("ms");
  }
});

test("10,000 clips take few nodes, and their names stay text", async ({ page, workspace, open }) => {
  workspace.copySample(["idle"]);
  const name = (index) => (index === 9999 ? "take_9999 &amp; co" : `take_${index}`);
  const ranges = Array.from({ length: 10_000 }, (_, index) => `"${name(index)}" = [0, 1]\n`).join("");
  workspace.replace(RULE, '["slim", "tall", "stout"]', '["slim"]');
  workspace.write(
    RULE,
    `${workspace.read(RULE).replace("mesh = true", "mesh = false")}\n[ranges]\n${ranges}`,
  );
  await open();
  await expect(page.getByTestId("clip-count")).toHaveText("10,000");
  const list = clipList(page);
  await list.press("End");
  await expect(list.getByRole("option", { selected: true })).toContainText("take_9999 &amp; co");
  await expect(list.getByRole("option", { selected: true })).toBeInViewport();
  expect(await list.locator("*").count()).toBeLessThan(500);
  await page.getByLabel("Search clips").fill("TAKE_432 slim");
  await expect(page.getByTestId("clip-count")).toHaveText("11 of 10,000");
});
