import json
import math
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
from pythonosc.osc_packet import OscPacket
from reference import Glb
from vmcp.osc import OSC
from vmcp.osc.backend.osc4py3 import as_eventloop
from vmcp.osc.typing import Message
from vmcp.protocol import blendshape, blendshape_apply, bone_transform, root_transform
from vmcp.typing import BlendShapeKey, Bone, CoordinateVector, Quaternion

TARGET = Path(__file__).resolve().parents[3] / "assets/characters/tall.glb"
FRAMES = 60


class Shape(BlendShapeKey):
    JOY = "Joy"


def frame(share):
    """The performer stands to its own left, and lowers its left arm. In Unity, that side is -X."""
    half_turn = math.radians(30 * share)
    turns = {Bone.LEFT_UPPER_ARM: Quaternion(0.0, 0.0, math.sin(half_turn), math.cos(half_turn))}
    bones = [bone for bone in Bone if bone.value != "LastBone"]
    return [
        root_transform(CoordinateVector(-1.0, 0.0, 0.0), Quaternion.identity()),
        *(bone_transform(bone, CoordinateVector.identity(), turns.get(bone, Quaternion.identity())) for bone in bones),
        blendshape(Shape.JOY, share),
        blendshape_apply(),
    ]


def received(receiver):
    """The last arguments of each address and name."""
    last = {}
    try:
        while True:
            for timed in OscPacket(receiver.recv(65536)).messages:
                name, *values = timed.message.params or [None]
                last[timed.message.address, name] = values
    except (TimeoutError, BlockingIOError):
        return last


def test_a_stream_is_recorded_and_sent_on(tmp_path):
    receiver = socket.socket(type=socket.SOCK_DGRAM)
    receiver.bind(("127.0.0.1", 0))
    flags = [
        "--json",
        "--vmc",
        "0",
        "--record",
        tmp_path / "take.glb",
        "--send",
        "{}:{}".format(*receiver.getsockname()),
    ]
    with subprocess.Popen([os.environ["RIGCAST"], "live", TARGET, *flags], stdout=subprocess.PIPE) as live:
        try:
            port = int(json.loads(live.stdout.readline())["address"].split(":")[1])
            receiver.settimeout(0)
            with OSC(as_eventloop).open() as osc:
                sender = osc.create_sender("127.0.0.1", port, "performer").open()
                for number in range(FRAMES):
                    received(receiver)
                    sender.send(tuple(Message(*message) for message in frame(min(1.0, 1.5 * number / FRAMES))))
                    osc.run()
                    time.sleep(1 / 30)
                sender.send(tuple(Message(*message) for message in frame(1.0)))
                osc.run()
            receiver.settimeout(3)
            sent_on = received(receiver)
        finally:
            live.send_signal(signal.SIGINT)
    assert live.returncode == 0

    take = Glb(tmp_path / "take.glb")
    joints = take.frames(take.times()[-1:], skin=False)[0].joints
    for side, degrees in (("l", -60), ("r", 0)):
        arm = joints[f"hand_{side}"] - joints[f"upperarm_{side}"]
        assert abs(math.degrees(math.asin(arm[1] / np.linalg.norm(arm))) - degrees) < 4
    assert joints["pelvis"][0] > 0.8 and 0.03 < joints["foot_l"][1] < 0.15

    *_, z, w = sent_on["/VMC/Ext/Bone/Pos", "LeftUpperArm"]
    assert abs(2 * math.degrees(math.atan(z / w)) - 60) < 4
    assert sent_on["/VMC/Ext/Bone/Pos", "Hips"][0] < -0.8
    assert sent_on["/VMC/Ext/Blend/Val", "Joy"] == [1.0]
