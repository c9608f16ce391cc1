/** As "1 clip" or "1,200 clips". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export const SIDE_CAPTIONS = { source: "Source", target: "Target" };
