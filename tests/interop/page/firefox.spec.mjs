// The main path through the page in the system's Firefox, which Puppeteer can drive and Playwright cannot.
import { PNG } from "pngjs";
import puppeteer from "puppeteer-core";

import { expect, test } from "./fixtures.mjs";
import { where } from "./picture.mjs";

test.skip(!process.env.FIREFOX, "FIREFOX is not set");

const CLIP_FILE = "configs/clips/cmu_09_11_run.toml";

test("in Firefox, a real character is drawn and plays, and an edit is saved", async ({ workspace }) => {
  workspace.initReal("cesium_man.glb");
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX,
    // It has WebGL only in a window.
    headless: false,
    defaultViewport: { width: 1280, height: 760 },
    extraPrefsFirefox: { "webgl.force-enabled": true, "ui.prefersReducedMotion": 1 },
  });
  try {
    const [page, errors] = [await browser.newPage(), []];
    page.on("pageerror", (error) => errors.push(error.message));
    const drawn = () => page.waitForSelector("[data-testid=viewport][aria-busy=false]");
    const click = (tag, text) => page.locator(`::-p-xpath(//${tag}[contains(., "${text}")])`).click();
    await page.goto(await workspace.start());
    const viewport = await drawn();
    await page.waitForSelector("[role=option] [aria-label=fresh]");
    const picture = PNG.sync.read(Buffer.from(await viewport.screenshot()));
    const isSkin = (red, green, blue) => Math.min(red, green, blue) > 140;
    expect(where(picture, isSkin).count).toBeGreaterThan(5000);

    for (const name of ["Rig", "Pose", "Stack", "Direct"]) await click("*[@role='tab']", name);
    await click("label", "Start at the origin");
    await page.waitForSelector("::-p-text(1 unsaved)");

    // Space must play the clip, and leave alone the box that was clicked last.
    await page.keyboard.press(" ");
    await expect.poll(() => page.$eval("[data-testid=frame]", (frame) => frame.textContent)).not.toBe("0");
    await page.keyboard.press(" ");

    await click("button", "Save");
    await expect.poll(() => workspace.exists(CLIP_FILE)).toBe(true);
    expect(workspace.read(CLIP_FILE)).toContain('start = "origin"');
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
