import { expect, test } from "./fixtures.mjs";
import { differences, picture, where } from "./picture.mjs";
import { hasCorpus } from "./workspace.mjs";

test.skip(!hasCorpus, "RIGCAST_CORPUS is not set");

test("a real character stands upright, in its own textures, and moves", async ({ page, workspace, open }) => {
  workspace.initReal("cesium_man.glb");
  await open();

  // Only the texture has green in it, once the contacts are hidden.
  await page.getByRole("button", { name: "Shapes" }).click();
  await page.getByRole("checkbox", { name: "Contacts" }).uncheck();
  await page.getByLabel("Foot trails").uncheck();
  await page.getByRole("button", { name: "Characters", exact: true }).click();
  await page.getByRole("region", { name: "Source" }).getByLabel("Mesh", { exact: true }).uncheck();
  const first = await picture(page);
  expect(where(first, (red, green, blue) => green > red + 20 && green > blue + 20).count).toBeGreaterThan(
    200,
  );
  const body = where(first, (red, green, blue) => Math.max(red, green, blue) > 140);
  expect(body.bottom - body.top).toBeGreaterThan(Math.max(first.height / 2, body.right - body.left));

  await page.getByRole("button", { name: "Camera follows" }).click();
  await page.getByRole("button", { name: "Play" }).click();
  await expect(page.getByTestId("frame")).not.toHaveText("0");
  await page.keyboard.press("Home");
  await page.keyboard.press("Shift+ArrowRight");
  expect(differences(first, await picture(page)).count).toBeGreaterThan(body.count / 4);
});
