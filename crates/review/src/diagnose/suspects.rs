//! What a stack or a map says that could be the cause of a fault.

use rigcast_retarget::stack::Setting;
use rigcast_rig::{Document, Key, MapSpec};

use super::{Cause, Failure, Fix, Setup};
use crate::measure::LOOP;
use crate::ops::{hand_set, running_ops};
use crate::{Check, Layer, Measure};

/// A setting is to blame if the figure passes without it, or falls to this fraction.
const FIXED_SHARE: f32 = 0.5;

impl Setup<'_> {
    /// The `type` of the first op of a kind that runs.
    pub(super) fn op(&self, kind: &str) -> Option<Vec<Key>> {
        let op = running_ops(self.stack, self.profiles, self.lod).into_iter().find(|op| op.kind == kind)?;
        Some([op.path, vec!["type".into()]].concat())
    }

    /// The line of the stack without which the clip does not fail so. Each is tried by solving again.
    pub(super) fn guilty_setting(&self, Failure { measure, limit, .. }: &Failure) -> Option<Cause> {
        let fixes = |settings: &Vec<Setting>| {
            let other = (self.measure_with)(&self.stack.without(&settings.iter().collect::<Vec<_>>()));
            let same = |own: &&Measure| own.check == measure.check && own.part == measure.part;
            // A join is in no one clip's figures.
            let is_own = measure.check != Check::SeamPose && measure.check != Check::SeamSpeed || measure.part == LOOP;
            let value =
                other.filter(|_| is_own).map(|other| other.measures.iter().find(same).map_or(0.0, Measure::value));
            value.is_some_and(|value| value <= limit.max(FIXED_SHARE * measure.value()))
        };
        let settings = hand_set(self.stack, self.profiles, self.lod).into_iter().find(fixes)?;
        let Setting { op, path, .. } = &settings[0];
        let kind = self.stack.written_ops(self.profiles).into_iter().find(|own| own.name == *op).map(|op| op.kind);
        let layer = match kind {
            Some("pelvis" | "scale_source" | "root") => Layer::Root,
            Some("fk") => Layer::Chain,
            Some("base_pose" | "additive") => Layer::Pose,
            _ => Layer::Contact,
        };
        let keys: Vec<String> =
            settings.iter().map(|setting| format!("`{} = {}`", setting.key, setting.value)).collect();
        let profile = match &path[..] {
            [Key::Name(table), Key::Name(name), ..] if table == "profiles" => format!(" in the profile \"{name}\""),
            _ => String::new(),
        };
        let description = format!("the {op} op's {}{profile} does it", keys.join(" with "));
        Some(
            self.in_stack(layer, path.clone(), description, "take it out, or bring it nearer to its default")
                .or_waive(),
        )
    }

    pub(super) fn in_stack(&self, layer: Layer, path: Vec<Key>, description: String, advice: &str) -> Cause {
        Cause { path, ..Cause::new(layer, Document::Stack, &[], description, advice) }
    }

    /// An op that the stack lacks, or has switched off.
    pub(super) fn lacking(&self, layer: Layer, kind: &str, outcome: &str) -> Option<Cause> {
        let written: Vec<_> = self.stack.written_ops(self.profiles).into_iter().filter(|op| op.kind == kind).collect();
        let Some(first) = written.first() else {
            let (description, advice) =
                (format!("the stack has no {kind} op, so {outcome}"), format!("add an [[op]] with type = \"{kind}\""));
            return Some(
                self.in_stack(layer, vec!["op".into()], description, &advice)
                    .fixed_by([Fix::AddOp { kind: kind.into() }]),
            );
        };
        let Setting { key, value, path, .. } = first.switched_off_by(self.lod).filter(|_| self.op(kind).is_none())?;
        let description = format!("the {kind} op is switched off, so {outcome}");
        Some(self.in_stack(layer, path.clone(), description, &format!("take out `{key} = {value}`")))
    }

    pub(super) fn stretcher(&self) -> Option<Cause> {
        let advice = "lower the op's stretch, or raise the `stretch` limit";
        Some(self.in_stack(Layer::Contact, self.op("stretch")?, "the stretch op lengthens the limb".into(), advice))
    }

    /// The retarget pose that the map picks, where it is not the automatic one.
    pub(super) fn picked_pose(&self) -> Option<Cause> {
        let name = &self.map.target_pose;
        let automatic = Fix::Set { document: Document::Map, key: "target_pose".into(), value: MapSpec::AUTO.into() };
        let cause = match name.as_str() {
            MapSpec::AUTO if self.target.poses.get(name).is_none_or(|changes| changes.is_empty()) => {
                return None;
            }
            MapSpec::AUTO => {
                let (description, advice) = ("the rig changes the automatic pose", "turn it less, or use a [[style]]");
                return Some(Cause::new(Layer::Pose, Document::Rig, &["poses", name], description, advice));
            }
            MapSpec::REST => {
                let description = "the target's rest pose differs from the source's, as an A-pose does from a T-pose";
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
}
