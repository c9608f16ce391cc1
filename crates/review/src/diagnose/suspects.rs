//! What a stack or a map says that could be the cause of a fault.

use rigcast_rig::{Document, Key, MapSpec};

use super::{Cause, Fix, Setup};
use crate::Layer;
use crate::ops::{OpTable, is_setting, op_type, ops_of};

impl Setup<'_> {
    /// The `key` of the first op of a type.
    pub(super) fn op(&self, kind: &str, key: &str) -> Option<Vec<Key>> {
        let (path, _) = ops_of(self.stack).into_iter().find(|(_, op)| op_type(op) == kind)?;
        Some([path, vec![key.into()]].concat())
    }

    /// The first setting that someone gave an op of one of these types.
    pub(super) fn setting(&self, kinds: &[&str]) -> Option<(Vec<Key>, String)> {
        ops_of(self.stack).into_iter().filter(|(_, op)| kinds.contains(&op_type(op))).find_map(|(path, op)| {
            let key = op.keys().find(|key| is_setting(key))?;
            Some(([path, vec![key.into()]].concat(), format!("the {} op's `{key}`", op_type(op))))
        })
    }

    pub(super) fn in_stack(&self, layer: Layer, path: Vec<Key>, description: String, advice: &str) -> Cause {
        Cause { path, ..Cause::new(layer, Document::Stack, &[], description, advice) }
    }

    /// An op that the stack lacks, or has switched off.
    pub(super) fn lacking(&self, layer: Layer, kind: &str, outcome: &str) -> Option<Cause> {
        let Some(switch) = self.op(kind, "enabled") else {
            let (description, advice) =
                (format!("the stack has no {kind} op, so {outcome}"), format!("add an [[op]] with type = \"{kind}\""));
            return Some(
                self.in_stack(layer, vec!["op".into()], description, &advice)
                    .fixed_by([Fix::AddOp { kind: kind.into() }]),
            );
        };
        // A profile may switch it on again.
        let is_off = |op: &OpTable| op.get("enabled") == Some(&false.into()) && self.profiles.is_empty();
        let all_off = ops_of(self.stack).iter().filter(|(_, op)| op_type(op) == kind).all(|(_, op)| is_off(op));
        all_off.then(|| {
            self.in_stack(
                layer,
                switch,
                format!("the {kind} op is switched off, so {outcome}"),
                "take out `enabled = false`",
            )
        })
    }

    pub(super) fn stretcher(&self) -> Option<Cause> {
        let advice = "lower the op's stretch, or raise the `stretch` limit";
        Some(self.in_stack(
            Layer::Contact,
            self.op("stretch", "type")?,
            "the stretch op lengthens the limb".into(),
            advice,
        ))
    }

    /// The retarget pose that the map picks, where it is not the automatic one.
    pub(super) fn picked_pose(&self) -> Option<Cause> {
        let name = &self.map.target_pose;
        let automatic = Fix::Set { document: Document::Map, key: "target_pose".into(), value: MapSpec::AUTO.into() };
        let cause = match name.as_str() {
            MapSpec::AUTO => return None,
            MapSpec::REST => {
                let description = "the target's rest pose is not the source's pose, as an A is not a T";
                Cause::new(Layer::Pose, Document::Map, &["target_pose"], description, "set target_pose = \"auto\"")
            }
            _ => {
                let description = format!("the pose \"{name}\" is not the source's pose");
                Cause::new(
                    Layer::Pose,
                    Document::Rig,
                    &["poses", name],
                    description,
                    "fix the pose, or set target_pose = \"auto\" in the map",
                )
            }
        };
        Some(cause.fixed_by([automatic]))
    }

    /// The `limit` of `avoid`, while it is low enough to be why an arm stays in the body.
    pub(super) fn tight_clearance(&self) -> Option<Cause> {
        const AMPLE: f64 = 45.0;
        let (path, op) = ops_of(self.stack).into_iter().find(|(_, op)| op_type(op) == "avoid")?;
        let limit = op.get("limit").and_then(serde_json::Value::as_f64);
        let has_other_settings = op.keys().any(|key| is_setting(key) && key != "limit");
        (limit.is_some_and(|limit| limit < AMPLE) && !has_other_settings).then(|| {
            let description = "the avoid op may not turn an arm far enough to clear this body".into();
            let advice = "raise its `limit` or remove it, which changes the gesture; or waive it";
            self.in_stack(Layer::Contact, [path, vec!["limit".into()]].concat(), description, advice)
        })
    }
}
