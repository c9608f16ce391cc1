// Plays reference.bin through the C# wrapper, and through the Unity component on models as an importer would make them.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using Rigcast;
using UnityEngine;

static class Compare
{
    static void Require(bool holds, string what)
    {
        if (!holds) throw new Exception("failed: " + what);
    }

    static JointPose[] Read(BinaryReader file, int joints) => Enumerable.Range(0, joints).Select(_ => new JointPose
    {
        X = file.ReadSingle(), Y = file.ReadSingle(), Z = file.ReadSingle(),
        RotationX = file.ReadSingle(), RotationY = file.ReadSingle(), RotationZ = file.ReadSingle(), RotationW = file.ReadSingle(),
        ScaleX = file.ReadSingle(), ScaleY = file.ReadSingle(), ScaleZ = file.ReadSingle(),
    }).ToArray();

    static void Send(MonoBehaviour to, string message) => to.GetType().GetMethod(message, BindingFlags.NonPublic | BindingFlags.Instance).Invoke(to, null);

    sealed class Model
    {
        public readonly Transform Top = new Transform { name = "model" };
        public readonly List<Transform> Nodes = new List<Transform>();
        public MirroredAxis Axis;
        public float Unit = 1;
        public Quaternion Turn = Quaternion.identity;

        public Model Import(IReadOnlyList<Rigcast.Joint> joints)
        {
            foreach (var joint in joints)
            {
                Nodes.Add(new Transform { name = joint.Name, parent = joint.Parent < 0 ? Top : Nodes[joint.Parent] });
                Nodes.Last().parent.children.Add(Nodes.Last());
            }
            return Pose(joints.Select(joint => joint.Rest).ToArray());
        }

        public Model Pose(JointPose[] pose)
        {
            for (var joint = 0; joint < pose.Length; joint++)
            {
                var own = pose[joint];
                var turn = Nodes[joint].parent == Top ? Turn : Quaternion.identity;
                var isX = Axis == MirroredAxis.X;
                Nodes[joint].localPosition = turn * (isX ? new Vector3(-own.X, own.Y, own.Z) : new Vector3(own.X, own.Y, -own.Z)) * Unit;
                Nodes[joint].localRotation = turn * (isX
                    ? new Quaternion(own.RotationX, -own.RotationY, -own.RotationZ, own.RotationW)
                    : new Quaternion(-own.RotationX, -own.RotationY, own.RotationZ, own.RotationW));
            }
            return this;
        }
    }

    static void Main()
    {
        var setup = new TextAsset { bytes = File.ReadAllBytes("setup.json") };
        var retargeter = new Retargeter(setup.bytes);
        var frames = new List<JointPose[][]>();
        using (var file = new BinaryReader(File.OpenRead("reference.bin")))
        {
            while (file.BaseStream.Position < file.BaseStream.Length)
                frames.Add(new[] { Read(file, retargeter.SourceJoints.Count), Read(file, retargeter.TargetJoints.Count) });
        }
        Require(frames.Count > 30, "there are frames");

        var instance = new Instance(retargeter);
        var result = new JointPose[retargeter.TargetJoints.Count];
        foreach (var frame in frames)
        {
            instance.Retarget(frame[0], 1f / 30, result);
            Require(result.SequenceEqual(frame[1]), "the bits are those of the Rust result");
        }
        try
        {
            instance.SetProfile("né");
            Require(false, "an unknown profile throws");
        }
        catch (RigcastException error)
        {
            Require(error.Status == Status.UnknownProfile && error.Message.Contains("\"né\""), "an error has a code and a text");
        }

        // The source stands for a Z-up file in centimetres, and the target for a VRM 0.x.
        var source = new Model { Unit = 0.01f, Turn = new Quaternion(-0.70710678f, 0, 0, 0.70710678f) }.Import(retargeter.SourceJoints);
        var target = new Model { Axis = MirroredAxis.Z }.Import(retargeter.TargetJoints);
        var expected = new Model { Axis = MirroredAxis.Z }.Import(retargeter.TargetJoints);
        var character = new RigcastCharacter { Setup = setup, Source = source.Top, transform = target.Top, TargetMirroredAxis = MirroredAxis.Z };
        Send(character, "Awake");
        foreach (var frame in frames)
        {
            source.Pose(frame[0]);
            Send(character, "LateUpdate");
            var gap = target.Nodes.Zip(expected.Pose(frame[1]).Nodes, (one, other) => (one.position - other.position).magnitude).Max();
            Require(gap < 0.001f, $"the component is within 1 mm, and not {gap} m");
        }

        var sample = new FeetOnGround { beside = character };
        var level = character.Foot(0).position.y;
        Send(sample, "Start");
        for (var frame = 0; frame < 30; frame++)
        {
            Send(sample, "Update");
            Send(character, "LateUpdate");
        }
        Require(Math.Abs(character.Foot(0).position.y - level - Physics.Floor) < 0.02f, "the sample stands the feet on the ground");
        Console.WriteLine($"C#: {frames.Count} frames agree");
    }
}
