import { drawn, expect, test } from "./fixtures.mjs";
import { button, number, op, save, type } from "./panels.mjs";
import { changedLines } from "./workspace.mjs";

const STACK = "configs/stacks/grounded.toml";
const types = (text) => [...text.matchAll(/^type = "(\w+)"/gm)].map((match) => match[1]);

test.beforeEach(async ({ workspace, open }) => {
  workspace.copySample(["walk"]);
  await open();
});

test("a drag is previewed, undone as one step, and saved as one line", async ({ page, workspace }) => {
  const before = workspace.read(STACK);
  await op(page, "plant").click();
  const weight = number(page, "Weight");
  await weight.hover();
  const { x, y, width, height } = await weight.boundingBox();
  const previewed = page.waitForRequest(
    (request) =>
      request.url().endsWith("/PreviewScene") && request.postDataBuffer().includes("weight = 0.8\n"),
  );
  await page.mouse.down();
  await page.mouse.move(x + width / 2 - 40, y + height / 2, { steps: 4 });
  await previewed;
  await page.mouse.move(x + width / 2 - 80, y + height / 2, { steps: 4 });
  await page.mouse.up();
  await expect(op(page, "plant")).toContainText("×0.6");
  expect(workspace.read(STACK)).toBe(before);

  await page.keyboard.press("Control+z");
  await expect(weight).toHaveValue("1");
  await expect(button(page, "Save")).toBeDisabled();
  await page.keyboard.press("Control+Shift+z");
  await save(page);
  expect(changedLines(before, workspace.read(STACK))).toEqual(["+weight = 0.6"]);

  await page.keyboard.press("Control+z");
  await save(page);
  expect(workspace.read(STACK)).toBe(before);
});

test("ops are added, moved, switched, grouped and removed with their comments", async ({
  page,
  workspace,
}) => {
  const before = workspace.read(STACK);
  const ops = page.getByRole("listbox", { name: "Ops" });
  const settled = () => expect(ops).toHaveAttribute("aria-busy", "false");
  await expect(op(page, "plant")).toContainText(/\d\.\d\d ms/);
  await expect(page.getByTestId("total-cost")).toContainText(/µs a frame.*\d\.\d\d ms/);

  await op(page, "plant").click();
  await ops.press("Alt+ArrowUp");
  await expect(page.getByRole("log")).toContainText("`fk` must come before `plant`");
  await ops.press("Alt+ArrowDown");
  await expect(button(page, "Save")).toBeDisabled();
  await settled();

  await op(page, "avoid").dragTo(op(page, "self_contact"), { targetPosition: { x: 100, y: 3 } });
  await expect(ops.getByRole("option").nth(3)).toHaveAccessibleName("avoid");
  await page.getByLabel("Run twist").click();
  await expect(op(page, "twist")).toContainText("off");
  await ops.press("Enter");
  await expect(op(page, "twist")).toBeChecked();
  await ops.press("Enter");
  await expect(op(page, "twist")).not.toBeChecked();
  await settled();
  await op(page, "pin").click();
  await ops.press("Delete");
  await expect(op(page, "pin")).toHaveCount(0);
  for (const added of ["stride", "stack"]) {
    await button(page, "Add op").click();
    await type(page.getByRole("combobox", { name: "Search ops" }), added);
    await expect(op(page, added)).toHaveAttribute("aria-selected", "true");
  }
  await save(page);

  const after = workspace.read(STACK);
  expect(types(after).join(" ")).toBe(
    "pelvis fk stack stride plant avoid self_contact reach solve twist root curves",
  );
  expect(after).toContain('type = "avoid" # keeps arms out of the body\nmax_lod = 0\n');
  expect(changedLines(before, after)).toEqual([
    '-type = "pin"',
    '+type = "stack"',
    "+[[op.op]]",
    '+type = "stride"',
    "+enabled = false",
  ]);
  workspace.run("check");
});

test("a profile takes the edits, and a level of detail leaves ops out", async ({ page, workspace }) => {
  const before = workspace.read(STACK);
  await button(page, "New profile").click();
  await type(page.getByRole("textbox", { name: "Name" }).last(), "sneak");
  await expect(page.getByText("pelvis, in profile sneak")).toBeVisible();
  await type(number(page, "Offset y"), "-0,1");
  await save(page);
  const after = workspace.read(STACK);
  expect(after.slice(0, before.length)).toBe(before);
  expect(after.slice(before.length)).toMatch(/profiles\.sneak.*pelvis.*offset = \[0, -0\.1, 0\]/s);

  await page.getByLabel("Profile", { exact: true }).selectOption("None");
  await expect(number(page, "Offset y")).toHaveValue("0");
  await type(page.getByRole("textbox", { name: "Name" }), "hips");
  await save(page);
  expect(workspace.read(STACK)).toContain("[profiles.sneak.op.hips]");
  workspace.run("check");

  await page.getByLabel("Level of detail").selectOption("LOD 1");
  await drawn(page);
  await expect(op(page, "avoid")).toContainText("above LOD");
  await expect(op(page, "plant")).toContainText("ms");
});
