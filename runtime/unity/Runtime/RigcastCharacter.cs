using System.Collections.Generic;
using UnityEngine;

namespace Rigcast
{
    /// <summary>Put it on the target's model. It follows the source's model each frame, after that is animated.</summary>
    [DefaultExecutionOrder(100)]
    public sealed class RigcastCharacter : MonoBehaviour
    {
        [Tooltip("The file that `rigcast setup` wrote")]
        public TextAsset Setup;
        [Tooltip("The top of the model that plays the animation")]
        public Transform Source;
        public MirroredAxis SourceMirroredAxis, TargetMirroredAxis;

        /// <summary>Characters with one set-up share its retargeter.</summary>
        static readonly Dictionary<TextAsset, Retargeter> loaded = new Dictionary<TextAsset, Retargeter>();

        BoundSkeleton source, target;
        Retargeter retargeter;

        /// <summary>For its LOD, its profile and Reset. It is there from Awake on.</summary>
        public Instance Instance { get; private set; }

        public int FootCount => retargeter.Feet.Count;

        public Transform Foot(int foot) => target.Transforms[retargeter.Feet[foot]];

        /// <summary>Stands a foot on the plane through a point of the world.</summary>
        public void SetGround(int foot, Vector3 point, Vector3 normal) => Instance.SetGround(foot, target.GroundUnder(
            retargeter.Feet[foot], transform.InverseTransformPoint(point).y, transform.InverseTransformDirection(normal)));

        // The set-up may have been exported again since the editor last played.
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        static void ForgetSetups() => loaded.Clear();

        void Awake()
        {
            if (!loaded.TryGetValue(Setup, out retargeter)) retargeter = loaded[Setup] = new Retargeter(Setup.bytes);
            source = new BoundSkeleton(retargeter.SourceJoints, Source, SourceMirroredAxis);
            target = new BoundSkeleton(retargeter.TargetJoints, transform, TargetMirroredAxis);
            Instance = new Instance(retargeter);
        }

        void LateUpdate()
        {
            source.Read();
            Instance.Retarget(source.Pose, Time.deltaTime, target.Pose);
            target.Write();
        }

        void OnDestroy() => Instance?.Dispose();
    }
}
