//! Poses one character like another.

use crate::bake::RootLock;
use crate::character::Character;
use crate::figure::Stance;
use crate::live::Live;
use crate::pair::Pair;
use crate::spec::{MapSpec, PoseSpec};
use crate::stack::{Input, Plan, Resolved};

impl Character {
    /// The pose in which this character stands as `other` does in `other_pose`. Chains pair by name.
    pub fn pose_matching(&self, other: &Self, other_pose: &PoseSpec) -> PoseSpec {
        let model = std::sync::Arc::new(other.standing(Stance::from_spec(&other.rig, other_pose)));
        let pair = Pair::bind(other, &model, other.floor(), self, &MapSpec::default()).value;
        let Some(plan) = pair
            .and_then(|pair| Plan::bind(pair, Resolved::implied("fk").as_slice(), Input::Live, RootLock::None).value)
        else {
            return PoseSpec::new();
        };
        let mut live = Live::new(&plan);
        live.source.turn = model.standing.turn.iter().map(|&turn| turn.into()).collect();
        let pose = live.run(&plan, 0.0, 0, None);
        pose.settle(&self.rig.tree);
        let (turn, at) = (0..pose.at.len()).map(|joint| pose.joint(joint, 0)).unzip();
        Stance { turn, at }.to_spec(&self.rig)
    }
}
