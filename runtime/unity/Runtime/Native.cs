// The C API, as rigcast.h declares it.
using System;
using System.Runtime.InteropServices;

namespace Rigcast
{
    /// <summary>A joint's transform in its parent's space, in the axes and unit of the skeleton's own file.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct JointPose
    {
        public float X, Y, Z;
        public float RotationX, RotationY, RotationZ, RotationW;
        public float ScaleX, ScaleY, ScaleZ;
    }

    /// <summary>The ground under one foot, in the axes and unit of the target's own file.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct FootGround
    {
        public float Height, NormalX, NormalY, NormalZ;
    }

    public enum Status { Ok, BadArgument, NewerFormat, Damaged, UnknownProfile, JointCount, BadNumber, WrongControls, Internal }

    public sealed class RigcastException : Exception
    {
        public readonly Status Status;

        public RigcastException(Status status, string message) : base(message) { Status = status; }
    }

    /// <summary>Native memory, which is freed by Dispose or else by the garbage collector.</summary>
    internal sealed class Handle : SafeHandle
    {
        readonly Action<IntPtr> free;

        public Handle(IntPtr pointer, Action<IntPtr> free) : base(IntPtr.Zero, true)
        {
            this.free = free;
            SetHandle(pointer);
        }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            free(handle);
            return true;
        }
    }

    internal static class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        const string Library = "__Internal";
#else
        const string Library = "rigcast_runtime";
#endif

        [StructLayout(LayoutKind.Sequential)]
        public struct Joint
        {
            public IntPtr Name;
            public int Parent;
            public JointPose Rest;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Description
        {
            public IntPtr SourceJoints, SourceCount, TargetJoints, TargetCount, Feet, FootCount, Profiles, ProfileCount;
        }

        public static void Check(Status status)
        {
            if (status != Status.Ok) throw new RigcastException(status, Marshal.PtrToStringUTF8(rigcast_last_error()));
        }

        [DllImport(Library)] static extern IntPtr rigcast_last_error();
        [DllImport(Library)] public static extern Status rigcast_retargeter_load(byte[] bytes, IntPtr length, out IntPtr retargeter);
        [DllImport(Library)] public static extern Status rigcast_retargeter_describe(Handle retargeter, out Description description);
        [DllImport(Library)] public static extern void rigcast_retargeter_free(IntPtr retargeter);
        [DllImport(Library)] public static extern Status rigcast_instance_new(Handle retargeter, out IntPtr instance);
        [DllImport(Library)] public static extern void rigcast_instance_free(IntPtr instance);
        [DllImport(Library)] public static extern Status rigcast_instance_reset(Handle instance);
        [DllImport(Library)] public static extern Status rigcast_instance_set_lod(Handle instance, uint lod);
        [DllImport(Library)] public static extern Status rigcast_instance_set_profile(Handle instance, byte[] name);
        [DllImport(Library)] public static extern Status rigcast_instance_set_ground(Handle instance, IntPtr foot, ref FootGround ground);
        [DllImport(Library)] public static extern Status rigcast_instance_set_ground(Handle instance, IntPtr foot, IntPtr none);

        [DllImport(Library)]
        public static extern Status rigcast_instance_retarget(
            Handle instance, [In] JointPose[] source, IntPtr sourceCount, float seconds, [In, Out] JointPose[] target, IntPtr targetCount);
    }
}
