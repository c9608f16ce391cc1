// Converts between a file's skeleton and the transforms that Unity imported from it.
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Rigcast
{
    /// <summary>Files are right-handed and Unity is not, so an importer negates one axis.</summary>
    public enum MirroredAxis
    {
        /// <summary>FBX, glTFast and VRM 1.0.</summary>
        X,
        /// <summary>UniVRM, for VRM 0.x.</summary>
        Z,
    }

    public sealed class BoundSkeleton
    {
        /// <summary>One for each joint; null where the importer left the node out.</summary>
        public readonly Transform[] Transforms;
        /// <summary>One for each joint, in the file's terms.</summary>
        public readonly JointPose[] Pose;

        readonly IReadOnlyList<Joint> joints;
        readonly Vector3 mirror;
        /// <summary>Unity's units in one of the file's.</summary>
        readonly float unit;
        /// <summary>By joint. An importer turns the nodes at the top of a file whose up is not Y.</summary>
        readonly Quaternion[] turns;

        /// <summary>The nodes at the top of the model must be at rest, as they are before its first frame of animation.</summary>
        public BoundSkeleton(IReadOnlyList<Joint> joints, Transform model, MirroredAxis axis)
        {
            this.joints = joints;
            mirror = axis == MirroredAxis.X ? new Vector3(-1, 1, 1) : new Vector3(1, 1, -1);
            Pose = joints.Select(joint => joint.Rest).ToArray();
            Transforms = new Transform[joints.Count];
            turns = new Quaternion[joints.Count];
            var named = model.GetComponentsInChildren<Transform>(true).Where(own => own != model).ToLookup(own => own.name);
            var units = new List<float>();
            for (var index = 0; index < joints.Count; index++)
            {
                var joint = joints[index];
                var parent = joint.Parent < 0 ? model : Transforms[joint.Parent];
                var own = Transforms[index] = named[joint.Name].OrderBy(namesake => namesake.parent != parent).FirstOrDefault();
                var isTop = own != null && joint.Parent < 0;
                turns[index] = isTop ? own.localRotation * Quaternion.Inverse(Mirrored(RotationOf(joint.Rest))) : Quaternion.identity;
                var length = PositionOf(joint.Rest).magnitude;
                if (own != null && length > 0) units.Add(own.localPosition.magnitude / length);
            }
            if (units.Count < 3) throw new RigcastException(Status.JointCount, $"the bones of {model.name} do not have the set-up's names");
            unit = units.OrderBy(own => own).ElementAt(units.Count / 2);
        }

        /// <summary>Fills the pose from the transforms.</summary>
        public void Read()
        {
            for (var index = 0; index < Pose.Length; index++)
            {
                var own = Transforms[index];
                if (own == null) continue;
                var back = Quaternion.Inverse(turns[index]);
                var position = Vector3.Scale(back * own.localPosition, mirror) / unit;
                var rotation = Mirrored(back * own.localRotation);
                var scale = own.localScale;
                Pose[index] = new JointPose
                {
                    X = position.x, Y = position.y, Z = position.z,
                    RotationX = rotation.x, RotationY = rotation.y, RotationZ = rotation.z, RotationW = rotation.w,
                    ScaleX = scale.x, ScaleY = scale.y, ScaleZ = scale.z,
                };
            }
        }

        /// <summary>Sets the transforms from the pose.</summary>
        public void Write()
        {
            for (var index = 0; index < Pose.Length; index++)
            {
                var own = Transforms[index];
                if (own == null) continue;
                var pose = Pose[index];
                own.localPosition = turns[index] * Vector3.Scale(PositionOf(pose), mirror) * unit;
                own.localRotation = turns[index] * Mirrored(RotationOf(pose));
                own.localScale = new Vector3(pose.ScaleX, pose.ScaleY, pose.ScaleZ);
            }
        }

        /// <summary>A ground that is given in the model's own space in Unity, for one of its joints to stand on.</summary>
        public FootGround GroundUnder(int joint, float height, Vector3 normal)
        {
            while (joints[joint].Parent >= 0) joint = joints[joint].Parent;
            var inFile = Vector3.Scale(Quaternion.Inverse(turns[joint]) * normal, mirror);
            return new FootGround { Height = height / unit, NormalX = inFile.x, NormalY = inFile.y, NormalZ = inFile.z };
        }

        Quaternion Mirrored(Quaternion turn) => new Quaternion(-turn.x * mirror.x, -turn.y * mirror.y, -turn.z * mirror.z, turn.w);

        static Vector3 PositionOf(JointPose pose) => new Vector3(pose.X, pose.Y, pose.Z);

        static Quaternion RotationOf(JointPose pose) => new Quaternion(pose.RotationX, pose.RotationY, pose.RotationZ, pose.RotationW);
    }
}
