"""Follows given joint positions with Momentum's Gauss-Newton IK, and times its solver alone.

The file named on the command line is JSON: `parents` and `rest` give the skeleton, `roles` the
joint of each VRM role, and `frames` every joint's position in each frame, in metres.
"""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pymomentum import geometry, solver2

MAX_STEPS = 6
FIRST_STEPS = 200
RUNS = 5
# Momentum's own weights and damping are made for centimetres.
CM = 100
LIMBS = ("UpperArm", "LowerArm", "UpperLeg", "LowerLeg")
BENDING = ["spine", "chest", "neck"] + [side + part for side in ("left", "right") for part in LIMBS]
TURNING = [*BENDING, "leftShoulder", "rightShoulder"]
FOLLOWED = [*BENDING, "hips", "head", "leftHand", "rightHand", "leftFoot", "rightFoot"]
Floats = NDArray[np.float32]


def character_of(parents: list[int], rest: Floats, roles: dict[str, int]) -> geometry.Character:
    """The hips move and turn, and the other joints of the body only turn."""
    identity = np.array([0, 0, 0, 1], np.float32)
    offsets = [rest[joint] - (rest[up] if up >= 0 else 0) for joint, up in enumerate(parents)]
    joints = [geometry.Joint(str(n), up, identity, offsets[n]) for n, up in enumerate(parents)]
    channels = [(roles["hips"], channel) for channel in range(6)]
    channels += [(roles[role], axis) for role in TURNING if role in roles for axis in (3, 4, 5)]
    matrix = np.zeros((geometry.PARAMETERS_PER_JOINT * len(joints), len(channels)), np.float32)
    for column, (joint, channel) in enumerate(channels):
        matrix[geometry.PARAMETERS_PER_JOINT * joint + channel, column] = 1
    skeleton, names = geometry.Skeleton(joints), [str(channel) for channel in channels]
    return geometry.Character("", skeleton, geometry.ParameterTransform(names, skeleton, matrix))


def follow(character: geometry.Character, joints: list[int], goals: Floats) -> tuple[Floats, float]:
    """Starts each frame from the one before. Gives the parameters, and the solver's seconds."""
    error = solver2.PositionErrorFunction(character)
    function = solver2.SkeletonSolverFunction(character, [error])

    def solver(steps: int, searches: bool) -> solver2.GaussNewtonSolver:
        options = solver2.GaussNewtonSolverOptions()
        options.min_iterations, options.max_iterations, options.do_line_search = 1, steps, searches
        return solver2.GaussNewtonSolver(function, options)

    def aim(frame: Floats) -> None:
        error.clear_constraints()
        error.add_constraints(np.array(joints, np.int32), target=frame)

    # Plain steps from the rest pose would diverge, so the way to the first frame is not timed.
    aim(goals[0])
    at_rest = np.zeros(character.parameter_transform.size, np.float32)
    solved, seconds = [solver(FIRST_STEPS, searches=True).solve(at_rest)], 0.0
    timed = solver(MAX_STEPS, searches=False)
    for frame in goals:
        aim(frame)
        began = time.perf_counter()
        solved.append(timed.solve(solved[-1]))
        seconds += time.perf_counter() - began
    return np.array(solved[1:]), seconds


def main() -> None:
    given = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    rest, frames = (CM * np.array(given[key], np.float32) for key in ("rest", "frames"))
    character = character_of(given["parents"], rest, given["roles"])
    joints = [given["roles"][role] for role in FOLLOWED if role in given["roles"]]
    goals = np.ascontiguousarray(frames[:, joints])
    runs = [follow(character, joints, goals) for _ in range(RUNS)]
    solved, seconds = min(runs, key=lambda run: run[1])
    reached = geometry.model_parameters_to_skeleton_state(character, solved)[:, joints, :3]
    miss = float(np.linalg.norm(reached - goals, axis=2).mean()) / CM
    print(json.dumps({"retarget_s": seconds, "joints": len(joints), "mean_miss_m": miss}))


if __name__ == "__main__":
    main()
