// Steps that the panels' specs share.
import { expect } from "./fixtures.mjs";

export function button(within, name) {
  return within.getByRole("button", { name, exact: true });
}

/** Waits for there to be something to save, and then until it is on disk. */
export async function save(page) {
  const saveButton = button(page.getByRole("group", { name: "Edits" }), "Save");
  await expect(saveButton).toBeEnabled();
  await page.keyboard.press("Control+s");
  await expect(saveButton).toBeDisabled();
}

export const number = (page, name) => page.getByRole("spinbutton", { name, exact: true });
export const op = (page, name) =>
  page.getByRole("listbox", { name: "Ops" }).getByRole("option", { name, exact: true });
export const rowsOf = (page) => page.getByRole("listbox", { name: "Clips" }).getByRole("option");

export async function type(field, text) {
  await field.fill(text);
  await field.press("Enter");
}
