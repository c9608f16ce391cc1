import type { Role } from "../gen/rigcast/v1/describe_pb";
import { highlightedJoints } from "../state/selection";
import { HALF, HEIGHT, isFinger, PLACES, WIDTH } from "./figure";

/** `leftUpperArm` as "Left upper arm". */
export function roleCaption(role: string): string {
  return (
    role.charAt(0).toUpperCase() + role.slice(1).replaceAll(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
  );
}

interface Props {
  roles: readonly Role[];
  chosen: string;
  onClick: (role: Role) => void;
}

/** For the pointer. The two lists below it do the same from the keyboard. */
export function Diagram({ roles, chosen, onClick }: Props) {
  return (
    <svg
      class="diagram"
      viewBox={`${-WIDTH / 2} 0 ${WIDTH} ${HEIGHT}`}
      role="group"
      aria-label="Body diagram"
    >
      <g class="silhouette">
        {[1, -1].map((side) => (
          <g key={side} transform={`scale(${side} 1)`}>
            {HALF.map(([path, width]) => (
              <path key={path} d={path} stroke-width={width} class={path.endsWith("z") ? "solid" : ""} />
            ))}
          </g>
        ))}
      </g>
      <text x={-130} y={30}>
        Right
      </text>
      <text x={130} y={30}>
        Left
      </text>
      {roles.map((role) => {
        const place = PLACES.get(role.name);
        if (place === undefined) return null;
        const radius = isFinger(role.name) ? 5.5 : 7;
        return (
          <g
            key={role.name}
            class={`role ${role.required ? "required" : "optional"} ${role.joint ? "assigned" : "missing"}`}
            transform={`translate(${place.join(" ")})`}
            role="button"
            aria-label={roleCaption(role.name)}
            aria-pressed={role.name === chosen}
            onClick={() => onClick(role)}
            onPointerEnter={() => (highlightedJoints.value = role.joint ? [role.joint] : [])}
            onPointerLeave={() => (highlightedJoints.value = [])}
          >
            <title>{`${roleCaption(role.name)} (${role.required ? "required" : "optional"}): ${role.joint || "no joint"}`}</title>
            <circle class="halo" r={radius + 3.5} />
            <circle class="ring" r={radius} />
            {role.joint && <circle class="core" r={radius - 3} />}
          </g>
        );
      })}
    </svg>
  );
}
