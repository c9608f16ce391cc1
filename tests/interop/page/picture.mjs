// Looks at the viewport's pixels.
import { PNG } from "pngjs";

/** The canvas alone, without the words over it. */
export async function picture(page) {
  const style =
    ".viewport > :not(canvas), .viewport::after, .notices, .finding, .popover { opacity: 0 !important }";
  const sheet = await page.evaluateHandle((text) => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(text);
    document.adoptedStyleSheets = [sheet];
    return sheet;
  }, style);
  const bytes = await page.screenshot({
    clip: await page.getByTestId("viewport").boundingBox(),
    caret: "initial",
  });
  await sheet.evaluate((sheet) => sheet.replaceSync(""));
  return PNG.sync.read(bytes);
}

/** The pixels whose red, green and blue pass a test: their number, their box, and the middle one in reading order. */
export function where({ data, width }, passes) {
  const found = [];
  for (let at = 0; at < data.length; at += 4) {
    if (passes(data[at], data[at + 1], data[at + 2], at))
      found.push({ x: (at / 4) % width, y: Math.floor(at / 4 / width) });
  }
  return {
    count: found.length,
    middle: found[found.length >> 1],
    top: found[0]?.y,
    bottom: found.at(-1)?.y,
    left: found.reduce((least, { x }) => Math.min(least, x), width),
    right: found.reduce((most, { x }) => Math.max(most, x), 0),
  };
}

export function exactly(colour) {
  return (red, green, blue) => ((red << 16) | (green << 8) | blue) === colour;
}

/** Of the first picture's pixels that `among` passes, those that the second does not share. */
export function differences(one, other, among = () => true) {
  const differs = (at) => Math.abs(one.data[at] - other.data[at]) > 24;
  return where(
    one,
    (red, green, blue, at) => (differs(at) || differs(at + 1) || differs(at + 2)) && among(red, green, blue),
  );
}
