import { expect, test } from "./fixtures.mjs";

test("the timeline goes to contacts and findings, and takes a verdict", async ({ page, workspace, open }) => {
  workspace.copySample(["walk"]);
  workspace.replace("configs/exports/samples.toml", '["slim", "tall", "stout"]', '["stout"]');
  workspace.replace("configs/exports/samples.toml", '"grounded"', '"fk"');
  await open();
  const timeline = page.getByRole("region", { name: "Timeline" });
  const frame = page.getByTestId("frame");
  const visit = async (stretch) => {
    const [, first, last] = /(\d+) to (\d+)/.exec(await stretch.getAttribute("title"));
    expect(Number(first)).toBeGreaterThan(0);
    await stretch.click();
    await expect(frame).toHaveText(first);
    return [first, last];
  };

  await visit(timeline.getByTitle(/^LeftLeg planted, frames/).last());
  const [first, last] = await visit(timeline.getByTitle(/^sink, frames/).last());
  await expect(timeline).toContainText("under the floor");

  await page.keyboard.press("Shift+R");
  await page.keyboard.type("The heel is in the floor");
  await page.keyboard.press("Enter");
  await expect(timeline.locator(".standing")).toHaveText("rejected");
  const approval = () => workspace.read("configs/approvals/out/stout/walk.glb.toml");
  expect(approval()).toContain("The heel is in the floor");
  expect(approval()).toMatch(new RegExp(`frames = .*${first}\\D+${last}`));

  await timeline.getByRole("button", { name: "Accept" }).click();
  await page.keyboard.type("It is a blockout");
  await page.keyboard.press("Enter");
  await expect(timeline.getByText("accepted", { exact: true })).toBeVisible();
  expect(approval()).toContain("It is a blockout");

  await test.step("it scrubs, steps, loops and stops at the end", async () => {
    const ruler = timeline.getByRole("slider", { name: "Frame" });
    const end = await ruler.getAttribute("aria-valuemax");
    const { width } = await ruler.boundingBox();
    await ruler.click({ position: { x: width * (20.5 / (Number(end) + 1)), y: 10 } });
    await expect(frame).toHaveText("20");
    await page.keyboard.press("End");
    await page.keyboard.press("ArrowRight");
    await expect(frame).toHaveText("0");
    for (const key of ["Shift+ArrowLeft", "l", "Space"]) await page.keyboard.press(key);
    await expect(frame).toHaveText(end);
    await expect(timeline.getByRole("button", { name: "Play" })).toBeVisible();
    await page.keyboard.press("?");
    await expect(page.getByRole("dialog")).toContainText("Play or pause");
  });
});
