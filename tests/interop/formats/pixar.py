"""Where Pixar's library puts a USD file's joints and skin."""

from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom, UsdSkel

from reference import Frame, box_around


def frames(path: Path, times: list[float]) -> list[Frame]:
    """The bound clip, at times from its first sample."""
    stage, cache = Usd.Stage.Open(str(path)), UsdSkel.Cache()
    root = next(UsdSkel.Root(prim) for prim in stage.Traverse() if prim.IsA(UsdSkel.Root))
    skeleton = next(UsdSkel.Skeleton(prim) for prim in stage.Traverse() if prim.IsA(UsdSkel.Skeleton))
    cache.Populate(root, Usd.PrimDefaultPredicate)
    query = cache.GetSkelQuery(skeleton)
    names = skeleton.GetJointNamesAttr().Get() or [joint.split("/")[-1] for joint in query.GetJointOrder()]
    samples = query.GetAnimQuery().GetJointTransformTimeSamples() if query.GetAnimQuery() else []
    turn = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]) if UsdGeom.GetStageUpAxis(stage) == "Z" else np.eye(3)
    to_metres = turn * UsdGeom.GetStageMetersPerUnit(stage)

    seen = []
    for time in times:
        code = min(samples, default=0) + time * stage.GetTimeCodesPerSecond()
        transforms, posed = UsdGeom.XformCache(code), []
        world = np.array(query.ComputeJointWorldTransforms(transforms))
        for prim in (prim for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh)):
            points, skin = UsdGeom.Mesh(prim).GetPointsAttr().Get(), cache.GetSkinningQuery(prim)
            is_skinned = bool(skin) and skin.HasJointInfluences()
            assert not is_skinned or skin.ComputeSkinnedPoints(query.ComputeSkinningTransforms(code), points, code)
            matrix = np.array(transforms.GetLocalToWorldTransform(skeleton.GetPrim() if is_skinned else prim))
            posed.append((np.array(points) @ matrix[:3, :3] + matrix[3, :3]) @ to_metres)
        seen.append(Frame(dict(zip(names, world[:, 3, :3] @ to_metres, strict=True)), box_around(posed)))
    return seen
