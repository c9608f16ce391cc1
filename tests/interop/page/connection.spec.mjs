import { drawn, expect, test } from "./fixtures.mjs";
import { differences, picture } from "./picture.mjs";

test("the page outlives its daemon, with its view and unsaved edits", async ({ page, workspace, open }) => {
  workspace.copySample(["walk"]);
  await open("out/stout/walk.glb");
  expect(page.url()).not.toContain("token");
  await page.getByRole("tab", { name: "Pose" }).click();
  await page.getByLabel("Picked joint").selectOption("lShldrBend");
  await page.getByLabel("Turn Z").fill("50");
  await page.keyboard.press("Enter");
  await drawn(page);
  await page.getByRole("slider", { name: "Frame" }).focus();
  await page.keyboard.press("Shift+ArrowRight");
  const before = await picture(page);

  const banner = page.getByRole("alert").filter({ hasText: "The daemon is not running" });
  const restart = async (signal, meanwhile) => {
    await workspace.stop(signal);
    await expect(banner).toBeVisible();
    meanwhile?.();
    await workspace.start();
    await expect(banner).toBeHidden();
    await drawn(page);
  };
  await restart("SIGTERM");
  await expect(page.getByTestId("frame")).toHaveText("10");
  expect(differences(before, await picture(page)).count).toBe(0);

  await restart("SIGKILL", () =>
    workspace.write("configs/stacks/grounded.toml", 'format = 1\n[[op]]\ntype = "pelvis"\n'),
  );
  expect(differences(before, await picture(page)).count).toBeGreaterThan(400);
  await page.keyboard.press("Control+s");
  await expect.poll(() => workspace.read("rigs/stout.toml")).toContain("lShldrBend = [0, 0, 50]");

  await page.reload();
  await drawn(page);
  await expect(page.getByTestId("viewport")).toContainText("stout");
});

test("the page says what to do with a wrong token, and with nothing to show", async ({
  page,
  workspace,
  open,
}) => {
  workspace.copySample([]);
  const address = await open();
  await expect(page.getByTestId("viewport")).toContainText("Drop clips here");
  workspace.copySample(["wave"]);
  await expect(page.getByTestId("viewport").getByRole("heading")).toHaveText("wave");

  await page.goto(address.replace(/token=\w+/, "token=wrong"));
  await expect(page.getByText("does not take this page's token")).toBeVisible();
  await expect(page.getByText("rigcast open")).toBeVisible();
});
