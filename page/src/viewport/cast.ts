// The figures on the stage, kept in step with the scene.
import { batch, computed, effect, signal } from "@preact/signals";
import type { Object3D } from "three";

import { messageOf } from "../client";
import type { Character, Scene } from "../gen/rigcast/v1/scene_pb";
import { notify } from "../state/notices";
import { characters, failed, previous, scene } from "../state/scene";
import { subject } from "../state/selection";
import { Figure } from "./figure";
import { loadParts, type Part } from "./meshes";

export interface Cast {
  source?: Figure;
  target?: Figure;
  /** The target, as the previous result had it. */
  ghost?: Figure;
  /** The target's partners and props. */
  guests?: Figure[];
  /** What they play. It trails the newest scene while a mesh loads. */
  scene?: Scene;
}

export const cast = signal<Cast>({});
const loadingMeshes = signal(false);
const awaitingScene = computed(
  () => subject.value !== undefined && !characters.value.target && !failed.value,
);
/** The cast is behind the subject. The last picture stays meanwhile, so that going through clips does not flash. */
export const changingCast = computed(() => awaitingScene.value || loadingMeshes.value);

const NO_PARTS: readonly Part[] = [];

async function partsOf(character: Character | undefined): Promise<readonly Part[]> {
  if (!character?.meshVersion) return NO_PARTS;
  try {
    return await loadParts(character.meshVersion, character.skeleton?.joints.length ?? 0);
  } catch (error) {
    notify(`The mesh of ${character.asset} cannot be shown: ${messageOf(error)}`, "error");
    return NO_PARTS;
  }
}

export function followCast(stage: Object3D): void {
  // Figures wait here between clips, so that the next on the same character is shown at once.
  const built: (Figure | undefined)[] = [];
  const figureFor = (role: number, character: Character, parts: readonly Part[]): Figure => {
    const old = built[role];
    if (old?.fits(character, parts)) {
      if (old.character !== character) old.play(character);
      return old;
    }
    old?.dispose();
    return (built[role] = new Figure(character, parts));
  };

  effect(() => {
    if (awaitingScene.value) return;
    const { source, target } = characters.value;
    const [wanted, shown] = [
      [source, target, previous.value?.target, ...(scene.value?.guests ?? [])],
      scene.value,
    ];
    let current = true;
    loadingMeshes.value = true;
    void Promise.all(wanted.map(partsOf)).then((parts) => {
      if (!current) return;
      for (const figure of built) figure?.root.removeFromParent();
      const figures = wanted.map(
        (character, role) => character && figureFor(role, character, parts[role] ?? NO_PARTS),
      );
      for (const figure of figures) if (figure) stage.add(figure.root);
      const [source, target, ghost, ...guests] = figures;
      const next = {
        source,
        target,
        ghost,
        guests: guests.filter((guest) => guest !== undefined),
        scene: shown,
      };
      batch(() => {
        cast.value = next;
        loadingMeshes.value = false;
      });
    });
    return () => {
      current = false;
    };
  });
}
