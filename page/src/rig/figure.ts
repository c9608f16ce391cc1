// Where the body diagram draws each role. The figure faces the viewer, so its left is on the right.
export const WIDTH = 320;
export const HEIGHT = 340;

/** From the middle line, and from the top. */
type Point = readonly [x: number, y: number];

const TRUNK: Record<string, Point> = {
  head: [0, 30],
  neck: [0, 58],
  upperChest: [0, 84],
  chest: [0, 108],
  spine: [0, 132],
  hips: [0, 156],
};

const LIMBS: Record<string, Point> = {
  Shoulder: [18, 72],
  UpperArm: [40, 78],
  LowerArm: [78, 106],
  Hand: [114, 132],
  UpperLeg: [18, 174],
  LowerLeg: [22, 240],
  Foot: [24, 302],
  Toes: [37, 322],
};

/** The hands are drawn again, larger, beside the legs. */
const FINGERS: Record<string, readonly [Point, Point, Point]> = {
  Thumb: [
    [88, 222],
    [75, 236],
    [66, 252],
  ],
  Index: [
    [92, 258],
    [88, 278],
    [85, 297],
  ],
  Middle: [
    [110, 262],
    [109, 284],
    [108, 305],
  ],
  Ring: [
    [127, 259],
    [129, 280],
    [130, 299],
  ],
  Little: [
    [143, 251],
    [147, 268],
    [150, 285],
  ],
};

function jointsOf(finger: string): string[] {
  return finger === "Thumb" ? ["Metacarpal", "Proximal", "Distal"] : ["Proximal", "Intermediate", "Distal"];
}

const ONE_SIDE = [
  ...Object.entries(LIMBS),
  ...Object.entries(FINGERS).flatMap(([finger, points]) =>
    points.map((point, index) => [`${finger}${jointsOf(finger)[index]}`, point] as const),
  ),
];

export const PLACES = new Map<string, Point>([
  ...Object.entries(TRUNK),
  ...ONE_SIDE.map(([role, point]) => [`left${role}`, point] as const),
  ...ONE_SIDE.map(([role, [x, y]]) => [`right${role}`, [-x, y]] as const),
]);

export function isFinger(role: string): boolean {
  return Object.keys(FINGERS).some((finger) => role.includes(finger));
}

/** The left half of the silhouette, as paths with their stroke widths. They are filled where closed. */
export const HALF: readonly (readonly [path: string, width: number])[] = [
  ["M0 12a15 18 0 0 1 0 38z", 4],
  ["M0 48v22", 17],
  ["M0 72h22l12 6-10 30-5 26 6 30-7 8H0z", 13],
  ["M40 78 78 106", 20],
  ["M78 106l36 26 13 9", 16],
  ["M17 174l5 66", 27],
  ["M22 240l2 62", 20],
  ["M24 306l13 16", 18],
  ["M102 204h24l16 30 1 17-33 11-18-4-2-34z", 15],
  ...Object.values(FINGERS).map((points) => [`M${points.join(" ")}`, 15] as const),
];
