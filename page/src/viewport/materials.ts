// The surface that characters are drawn with.
import { type Material, MeshPhongMaterial, MeshStandardMaterial } from "three";

/** Metal would be black with no surroundings to mirror, and motion reads better on a matt surface. */
export function matt(material: Material | Material[]): MeshPhongMaterial {
  const surface = new MeshPhongMaterial({ specular: 0x181818, shininess: 24 });
  if (!(material instanceof MeshStandardMaterial)) return surface;
  const { color, map, vertexColors, flatShading, side, transparent, opacity, alphaTest, depthWrite } =
    material;
  surface.setValues({
    color,
    map,
    vertexColors,
    flatShading,
    side,
    transparent,
    opacity,
    alphaTest,
    depthWrite,
  });
  return surface;
}
