using Rigcast;
using UnityEngine;

/// <summary>Put it beside a RigcastCharacter, and choose the ground's layers.</summary>
[RequireComponent(typeof(RigcastCharacter))]
public sealed class FeetOnGround : MonoBehaviour
{
    public LayerMask Ground;
    [Tooltip("Metres above and below a foot in which ground is looked for")]
    public float MaxStep = 0.5f;

    RigcastCharacter character;

    void Start() => character = GetComponent<RigcastCharacter>();

    void Update()
    {
        for (var foot = 0; foot < character.FootCount; foot++)
        {
            var above = character.Foot(foot).position + Vector3.up * MaxStep;
            if (Physics.Raycast(above, Vector3.down, out var hit, 2 * MaxStep, Ground)) character.SetGround(foot, hit.point, hit.normal);
            else character.Instance.ClearGround(foot);
        }
    }
}
