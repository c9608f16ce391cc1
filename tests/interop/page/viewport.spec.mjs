import { drawn, expect, test } from "./fixtures.mjs";
import { differences, exactly, picture, where } from "./picture.mjs";

const isGoal = exactly(0xffd45e);
const isPureRed = (red, green, blue) => red > 100 && green < 40 && blue < 40;

test("a save in an editor shows up, with the camera and playhead kept and a ghost", async ({
  page,
  workspace,
  open,
}) => {
  workspace.copySample(["walk"]);
  await open("out/stout/walk.glb");
  for (const key of ["Shift+ArrowRight", "ArrowRight", "ArrowRight", "a", "w"])
    await page.keyboard.press(key);
  const before = await picture(page);

  workspace.replace("rigs/stout.toml", "lShldrBend = [0, 0, 30]", "lShldrBend = [0, 0, 100]");
  await expect(page.getByText("Previous result")).toBeVisible();
  await drawn(page);
  await expect(page.getByTestId("frame")).toHaveText("12");
  const withGhost = await picture(page);
  await page.keyboard.press("g");
  const after = await picture(page);
  expect(differences(withGhost, after).count).toBeGreaterThan(200);
  // An arm and its shadow have moved. Had the camera, so would the source at the left.
  const moved = differences(before, after);
  expect(moved.count).toBeGreaterThan(400);
  expect(moved.left).toBeGreaterThan(before.width * 0.4);

  await test.step("a broken file leaves the last good result, and names the line", async () => {
    workspace.replace("rigs/stout.toml", "[0, 0, 100]", "[0, 0, 100");
    const alert = page.getByTestId("viewport").getByRole("alert");
    await expect(alert).toContainText("This is the last good result");
    await expect(alert).toContainText(/rigs\/stout\.toml:\d+/);
    expect(differences(after, await picture(page)).count).toBe(0);
    workspace.replace("rigs/stout.toml", "[0, 0, 100", "[0, 0, 30]");
    await expect(alert).toBeHidden();
    await drawn(page);
    expect(differences(before, await picture(page)).count).toBe(0);
  });

  await test.step("debug shapes are chosen by kind and by op", async () => {
    expect(where(before, isGoal).count).toBe(0);
    await page.getByRole("button", { name: "Shapes" }).click();
    await page.getByRole("checkbox", { name: "Goals" }).check();
    expect(where(await picture(page), isGoal).count).toBeGreaterThan(40);
    for (const op of await page.getByRole("region", { name: "Ops that draw" }).getByRole("checkbox").all())
      await op.uncheck();
    expect(where(await picture(page), isGoal).count).toBe(0);
  });

  await test.step("the root lock can be ignored", async () => {
    workspace.replace("configs/exports/samples.toml", "mesh = true", 'root_lock = "zero"\nmesh = true');
    await expect.poll(async () => differences(before, await picture(page)).count).toBeGreaterThan(2000);
    await page.getByRole("button", { name: "Characters", exact: true }).click();
    await page.getByLabel("Ignore root lock").check();
    await drawn(page);
    // But for the dots of the contacts, which are hidden now.
    expect(differences(before, await picture(page)).count).toBeLessThan(400);
  });

  await test.step("a character takes a colour, a scale and an offset, and can be hidden", async () => {
    const target = page.getByRole("region", { name: "Target" });
    await target.getByLabel("Colour").fill("#ff0000");
    const painted = where(await picture(page), isPureRed);
    expect(painted.count).toBeGreaterThan(2000);
    await target.getByLabel("Scale").fill("0.5");
    await target.getByLabel("Offset Y").fill("0.5");
    await page.keyboard.press("Enter");
    const small = where(await picture(page), isPureRed);
    expect((small.bottom - small.top) / (painted.bottom - painted.top)).toBeCloseTo(0.5, 0.7);
    expect(small.bottom).toBeLessThan(painted.bottom - 40);
    await target.getByLabel("Mesh", { exact: true }).uncheck();
    expect(where(await picture(page), isPureRed).count).toBe(0);
  });
});
