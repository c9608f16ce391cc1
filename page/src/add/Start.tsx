// What a workspace shows until it has both a character and a clip.
import { targetNames, useRigs } from "../forms/documents";
import { Button } from "../widgets/Button";
import { Empty } from "../widgets/Empty";
import { pick } from "./upload";

export function Start() {
  const rigs = useRigs();
  const characters = targetNames(rigs);
  const title =
    characters.length > 0
      ? `Drop clips here, to play on ${characters.join(", ")}`
      : rigs.length > 0
        ? "Drop a character here, to play your clips on"
        : "Drop a character and some clips here";
  return (
    <div class="start grow column">
      <Empty title={title}>
        FBX, glTF, GLB, VRM, BVH or USD, as files or folders. Bring a character's textures along with it.
        <div class="row">
          <Button tone="primary" onClick={() => pick("files")}>
            Choose files…
          </Button>
          <Button onClick={() => pick("folder")}>Choose a folder…</Button>
        </div>
      </Empty>
    </div>
  );
}
