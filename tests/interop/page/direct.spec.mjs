import { drawn, expect, test } from "./fixtures.mjs";
import { button, number, save, type } from "./panels.mjs";
import { differences, exactly, picture, where } from "./picture.mjs";
import { hasCorpus } from "./workspace.mjs";

test.skip(!hasCorpus, "RIGCAST_CORPUS is not set");

const CLIP = "configs/clips/cmu_09_11_run.toml";
const [HANDLE, PENETRATION] = [exactly(0xffd45e), exactly(0xff3b30)];

/** Drags from one frame to another, at the height of an element of the timeline. */
async function dragFrames(page, element, from, to) {
  const ruler = page.getByRole("slider", { name: "Frame" });
  await element.scrollIntoViewIfNeeded();
  const [{ x, width }, { y, height }] = [await ruler.boundingBox(), await element.boundingBox()];
  const count = Number(await ruler.getAttribute("aria-valuemax")) + 1;
  await page.mouse.move(x + (width * from) / count, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + (width * to) / count, y + height / 2, { steps: 2 });
  await page.mouse.up();
}

async function markFrames(page, first, last) {
  await page.keyboard.down("Shift");
  await dragFrames(page, page.getByRole("slider", { name: "Frame" }), first + 0.5, last + 0.5);
  await page.keyboard.up("Shift");
}

test("a foot is dragged into an adjustment, whose range and keys are edited on the timeline", async ({
  page,
  workspace,
  open,
}) => {
  workspace.initReal("godette.vrm");
  await open();
  await page.keyboard.press("4");
  await page.keyboard.press("g");
  await markFrames(page, 10, 20);
  await drawn(page);
  const [box, before] = [await page.getByTestId("viewport").boundingBox(), await picture(page)];
  const { bottom } = where(before, HANDLE);
  const foot = where(
    before,
    (...pixel) => HANDLE(...pixel) && pixel[3] / 4 / before.width > bottom - 4,
  ).middle;
  await page.mouse.move(box.x + foot.x, box.y + foot.y);
  await expect(page.getByTestId("viewport")).toContainText(/Leg, held by plant/);
  await page.mouse.down();
  await page.mouse.move(box.x + foot.x, box.y + foot.y + 40, { steps: 3 });
  await page.mouse.up();
  await drawn(page);
  expect(Number(await number(page, "Offset y").inputValue())).toBeLessThan(-0.05);
  expect(where(await picture(page), PENETRATION).count).toBeGreaterThan(
    where(before, PENETRATION).count + 50,
  );

  const stretch = page.getByTitle(/^Adjustment of \w+Leg/);
  await expect(stretch).toHaveAttribute("title", /frames 10 to 20/);
  await dragFrames(page, stretch, 20.95, 24.5);
  await expect(stretch).toHaveAttribute("title", /frames 10 to 24/);
  await drawn(page);
  await button(page, "Key").click();
  await dragFrames(page, page.getByTitle(/^Key of .* frame 20/), 20.5, 16.5);
  await drawn(page);
  await save(page);
  const text = workspace.read(CLIP);
  expect(text.match(/\[\[adjust\]\]/g)).toHaveLength(1);
  // The capture's first frame is a calibration pose, which is left out.
  expect([...text.matchAll(/frame = (\d+)/g)].map(([, frame]) => Number(frame))).toEqual([11, 17, 25]);
  workspace.run("check");
});

test("a contact is dragged, a clip is trimmed and looped, and a mesh is hidden", async ({
  page,
  workspace,
  open,
}) => {
  workspace.initReal("godette.vrm");
  await open();
  await page.keyboard.press("4");
  const contact = page.getByTitle(/^LeftLeg planted/).first();
  const [first, last] = /(\d+) to (\d+)/
    .exec(await contact.getAttribute("title"))
    .slice(1)
    .map(Number);
  await dragFrames(page, contact, last + 0.95, last - 1.5);
  await drawn(page);
  await expect(contact).toHaveAttribute("title", new RegExp(`${first} to ${last - 2}$`));

  await markFrames(page, 4, 27);
  await button(page.getByRole("group", { name: "Trim", exact: true }), "Use marked").click();
  await expect(page.getByRole("slider", { name: "Frame" })).toHaveAttribute("aria-valuemax", "23");
  await page.getByLabel("Blend the end into the start").click();
  await drawn(page);
  await save(page);
  expect(workspace.read(CLIP)).toMatch(/frames = \[5, 28\]\nclose_loop = true\n[^]*LeftLeg = \[\[/);

  await page.keyboard.press("g");
  await button(page, "Characters").click();
  const before = await picture(page);
  await page
    .getByRole("region", { name: "Target" })
    .getByRole("group", { name: "Meshes" })
    .getByRole("checkbox")
    .first()
    .uncheck();
  expect(differences(before, await picture(page)).count).toBeGreaterThan(20);
  await button(page, "Leave them out of the outputs too").click();
  await save(page);
  expect(workspace.read("rigs/godette.toml")).toMatch(/^hide = \["/m);
  workspace.run("check");
});

test("a scene shows its partner, its prop and its ground", async ({ page, workspace, open }) => {
  workspace.run("init", ".", "--sample-scenes");
  const [rule] = workspace.list("configs/exports");
  workspace.write(rule, workspace.read(rule).replace(/targets = .*/, 'targets = ["tall"]'));
  await open();
  await page.keyboard.press("t");
  await button(page, "Characters").click();
  for (const side of ["Source", "Target"])
    await page.getByRole("region", { name: side }).getByLabel("Mesh", { exact: true }).uncheck();
  await page.keyboard.press("Escape");
  const shown = async (clip) => {
    await type(page.getByLabel("Search clips"), `tall/${clip}.glb`);
    await page.keyboard.press("ArrowDown");
    await expect(page.getByTestId("viewport").getByRole("heading")).toHaveText(clip);
    await drawn(page);
    return picture(page);
  };
  const isLit = (...colour) => Math.max(...colour.slice(0, 3)) > 140;
  const alone = await shown("chair");
  expect(where(alone, isLit).count).toBeLessThan(200);
  expect(where(await shown("handshake"), isLit).count).toBeGreaterThan(1000);
  expect(where(await shown("pass"), isLit).count).toBeGreaterThan(200);
  expect(differences(alone, await shown("ramp")).count).toBeGreaterThan(5000);
});
