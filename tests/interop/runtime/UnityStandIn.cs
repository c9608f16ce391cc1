// As much of Unity's scripting API as the package uses, so that it can be compiled and run with no Unity.
using System;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
        public static Vector3 up => new Vector3(0, 1, 0);
        public static Vector3 down => new Vector3(0, -1, 0);
        public float magnitude => (float)Math.Sqrt(x * x + y * y + z * z);
        public static Vector3 Scale(Vector3 a, Vector3 b) => new Vector3(a.x * b.x, a.y * b.y, a.z * b.z);
        public static Vector3 operator +(Vector3 a, Vector3 b) => new Vector3(a.x + b.x, a.y + b.y, a.z + b.z);
        public static Vector3 operator -(Vector3 a, Vector3 b) => a + b * -1;
        public static Vector3 operator *(Vector3 a, float by) => new Vector3(a.x * by, a.y * by, a.z * by);
        public static Vector3 operator /(Vector3 a, float by) => a * (1 / by);
    }

    public struct Quaternion
    {
        public float x, y, z, w;
        public Quaternion(float x, float y, float z, float w) { this.x = x; this.y = y; this.z = z; this.w = w; }
        public static Quaternion identity => new Quaternion(0, 0, 0, 1);
        public static Quaternion Inverse(Quaternion a) => new Quaternion(-a.x, -a.y, -a.z, a.w);

        public static Quaternion operator *(Quaternion a, Quaternion b) => new Quaternion(
            a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
            a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z);

        public static Vector3 operator *(Quaternion a, Vector3 point)
        {
            var turned = a * new Quaternion(point.x, point.y, point.z, 0) * Inverse(a);
            return new Vector3(turned.x, turned.y, turned.z);
        }
    }

    public class Transform
    {
        public string name;
        public Transform parent;
        public readonly List<Transform> children = new List<Transform>();
        public Vector3 localPosition, localScale = new Vector3(1, 1, 1);
        public Quaternion localRotation = Quaternion.identity;
        public Quaternion rotation => parent == null ? localRotation : parent.rotation * localRotation;
        public Vector3 position => parent == null ? localPosition : parent.position + parent.rotation * localPosition;
        public Vector3 InverseTransformDirection(Vector3 direction) => Quaternion.Inverse(rotation) * direction;
        public Vector3 InverseTransformPoint(Vector3 point) => InverseTransformDirection(point - position);

        public T[] GetComponentsInChildren<T>(bool inactive) where T : Transform =>
            children.SelectMany(child => child.GetComponentsInChildren<T>(inactive)).Prepend((T)this).ToArray();
    }

    public class MonoBehaviour
    {
        public Transform transform;
        public MonoBehaviour beside;
        public T GetComponent<T>() where T : MonoBehaviour => (T)beside;
    }

    public struct RaycastHit { public Vector3 point, normal; }

    public static class Physics
    {
        /// <summary>The whole world is one level floor, this high.</summary>
        public const float Floor = 0.2f;

        public static bool Raycast(Vector3 from, Vector3 direction, out RaycastHit hit, float distance, LayerMask layers)
        {
            hit = new RaycastHit { point = new Vector3(from.x, Floor, from.z), normal = Vector3.up };
            return true;
        }
    }

    public struct LayerMask { }
    public class TextAsset { public byte[] bytes; }
    public static class Time { public static float deltaTime = 1f / 30; }
    public enum RuntimeInitializeLoadType { SubsystemRegistration }
    public class RuntimeInitializeOnLoadMethodAttribute : Attribute { public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType when) { } }
    public class DefaultExecutionOrder : Attribute { public DefaultExecutionOrder(int order) { } }
    public class RequireComponent : Attribute { public RequireComponent(Type type) { } }
    public class TooltipAttribute : Attribute { public TooltipAttribute(string text) { } }
}
