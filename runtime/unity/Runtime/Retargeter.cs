// The runtime for any C# program. Poses are in the axes and unit of each skeleton's own file.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace Rigcast
{
    public struct Joint
    {
        public string Name;
        /// <summary>-1 at the top. Parents come before their children.</summary>
        public int Parent;
        public JointPose Rest;
    }

    /// <summary>A set-up, bound. It never changes, so all characters and threads can share one.</summary>
    public sealed class Retargeter : IDisposable
    {
        public readonly IReadOnlyList<Joint> SourceJoints, TargetJoints;
        /// <summary>The target's joint at the end of each leg.</summary>
        public readonly IReadOnlyList<int> Feet;
        public readonly IReadOnlyList<string> Profiles;
        internal readonly Handle Handle;

        /// <param name="setup">The file that <c>rigcast setup</c> wrote.</param>
        public Retargeter(byte[] setup)
        {
            Native.Check(Native.rigcast_retargeter_load(setup, (IntPtr)setup.Length, out var pointer));
            Handle = new Handle(pointer, Native.rigcast_retargeter_free);
            Native.Check(Native.rigcast_retargeter_describe(Handle, out var lists));
            SourceJoints = Joints(lists.SourceJoints, lists.SourceCount);
            TargetJoints = Joints(lists.TargetJoints, lists.TargetCount);
            Feet = List(lists.FootCount, foot => Marshal.ReadInt32(lists.Feet, foot * sizeof(int)));
            Profiles = List(lists.ProfileCount, at => Marshal.PtrToStringUTF8(Marshal.ReadIntPtr(lists.Profiles, at * IntPtr.Size)));
        }

        public void Dispose() => Handle.Dispose();

        static T[] List<T>(IntPtr count, Func<int, T> read) => Enumerable.Range(0, (int)count).Select(read).ToArray();

        static Joint[] Joints(IntPtr first, IntPtr count) => List(count, index =>
        {
            var joint = Marshal.PtrToStructure<Native.Joint>(first + index * Marshal.SizeOf<Native.Joint>());
            return new Joint { Name = Marshal.PtrToStringUTF8(joint.Name), Parent = joint.Parent, Rest = joint.Rest };
        });
    }

    /// <summary>One character being retargeted. It may outlive its retargeter, and is used by one thread at a time.</summary>
    public sealed class Instance : IDisposable
    {
        readonly Handle handle;

        public Instance(Retargeter retargeter)
        {
            Native.Check(Native.rigcast_instance_new(retargeter.Handle, out var pointer));
            handle = new Handle(pointer, Native.rigcast_instance_free);
        }

        /// <summary>Retargets the pose that comes some seconds after the last one. It allocates nothing.</summary>
        public void Retarget(JointPose[] source, float seconds, JointPose[] target) =>
            Native.Check(Native.rigcast_instance_retarget(handle, source, (IntPtr)source.Length, seconds, target, (IntPtr)target.Length));

        /// <summary>Forgets the frames so far. Call it at a cut or a teleport.</summary>
        public void Reset() => Native.Check(Native.rigcast_instance_reset(handle));

        public void SetLod(uint lod) => Native.Check(Native.rigcast_instance_set_lod(handle, lod));

        /// <summary>Null is the stack as written.</summary>
        public void SetProfile(string name) =>
            Native.Check(Native.rigcast_instance_set_profile(handle, name == null ? null : Encoding.UTF8.GetBytes(name + "\0")));

        /// <param name="foot">A place among the retargeter's feet.</param>
        public void SetGround(int foot, FootGround ground) => Native.Check(Native.rigcast_instance_set_ground(handle, (IntPtr)foot, ref ground));

        public void ClearGround(int foot) => Native.Check(Native.rigcast_instance_set_ground(handle, (IntPtr)foot, IntPtr.Zero));

        public void Dispose() => handle.Dispose();
    }
}
