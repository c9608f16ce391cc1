// Line icons on a grid of 16.
const ring = (x: number, y: number, radius: number) =>
  `M${x - radius} ${y}a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;

const PATHS = {
  add: "M8 3v10M3 8h10",
  alert: "M8 2.5 14 13H2zM8 6.5v3M8 11.2v.1",
  check: "M3 8.5 6.5 12 13 4.5",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  down: "M4 6l4 4 4-4",
  download: "M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10",
  edit: "M2.5 13.5l1-3.5 7.5-7.5 2.5 2.5L6 12.5zM9.5 4l2.5 2.5",
  first: "M4 3.5v9M12 3.5v9L6 8z",
  focus: `M2.5 5.5v-3h3M10.5 2.5h3v3M13.5 10.5v3h-3M5.5 13.5h-3v-3${ring(8, 8, 1.5)}`,
  follow: `${ring(8, 8, 4)}M8 1.5V5M8 11v3.5M1.5 8H5M11 8h3.5`,
  ghost: "M3.5 13.5V7a4.5 4.5 0 0 1 9 0v6.5L10.25 12 8 13.5 5.75 12zM6.5 7v.5M9.5 7v.5",
  grip: "M6 4v.1M10 4v.1M6 8v.1M10 8v.1M6 12v.1M10 12v.1",
  info: `${ring(8, 8, 5.5)}M8 7.5V11M8 5.2v.1`,
  keyboard: "M1.5 4h13v8h-13zM4 6.7h.1M6.6 6.7h.1M9.3 6.7h.1M11.9 6.7h.1M5 9.5h6",
  left: "M10 4 6 8l4 4",
  loop: "M2.5 8V7.5a3 3 0 0 1 3-3H13M11 2.5l2 2-2 2M13.5 8v.5a3 3 0 0 1-3 3H3M5 13.5l-2-2 2-2",
  overlay: `${ring(6, 8, 4)}${ring(10, 8, 4)}`,
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3v10l8-5z",
  redo: "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3",
  right: "M6 4l4 4-4 4",
  search: `${ring(7, 7, 4)}M10 10l3.5 3.5`,
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  undo: "M5.5 3l-3 3 3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  up: "M4 10l4-4 4 4",
  upload: "M8 11V3M4.5 6 8 2.5 11.5 6M3 13.5h10",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
