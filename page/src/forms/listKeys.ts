const PAGE = 12;
const STEPS: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -PAGE,
  PageDown: PAGE,
  Home: -Infinity,
  End: Infinity,
};

/** The row that a key moves to from `index`, which is -1 for none. Such a key is kept from the page. */
export function rowAfterKey(event: KeyboardEvent, index: number, count: number): number | undefined {
  const step = STEPS[event.key];
  if (step === undefined || count === 0 || event.altKey) return undefined;
  event.preventDefault();
  return Math.min(Math.max(index + step, 0), count - 1);
}
