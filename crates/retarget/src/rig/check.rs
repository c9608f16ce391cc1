//! The mistakes in a rig's document that show with no skeleton.

use crate::problem::{Document, Place, Problem};
use crate::spec::{MapSpec, RigSpec, Solver};

/// Whether lengths or angles are finite, and small enough to stay so through a solve.
pub fn sane<'a>(numbers: impl IntoIterator<Item = &'a f32>) -> bool {
    numbers.into_iter().all(|number| number.abs() <= 1e6)
}

pub const NOT_SANE: &str = "numbers must be finite, and at most a million either way";

impl RigSpec {
    pub fn check(&self) -> Vec<Problem> {
        let top = Place::root(Document::Rig);
        let mut problems = Vec::new();
        let mut require = |holds: bool, place: Place, message: &str| {
            problems.extend((!holds).then(|| place.error(message)));
        };
        let level = self.up.vector().dot(self.forward.vector()) == 0.0;
        let askew = format!("forward ({}) must be at right angles to up ({})", self.forward, self.up);
        require(level, top.at(if self.forward == rigcast_anim::Axis::Z { "up" } else { "forward" }), &askew);
        require((1e-6..=1e6).contains(&self.unit), top.at("unit"), "unit is metres in one unit: 0.01 for centimetres");
        for (name, chain) in &self.chains {
            let place = top.at("chains").at(name);
            let ordered = |&[least, most]: &[f32; 2]| 0.0 <= least && least <= most && most <= 180.0;
            require(chain.limits.iter().all(ordered), place.at("limits"), "a limit is [least, most], from 0 to 180");
            require(sane(chain.tip.iter().flatten()), place.at("tip"), NOT_SANE);
            require(chain.tip != Some([0.0; 3]), place.at("tip"), "a tip must lie away from its joint; leave it out");
            require(chain.goal || chain.solver == Solver::Auto, place.at("solver"), "a solver needs `goal = true`");
        }
        for (name, pose) in &self.poses {
            let reserved = [MapSpec::AUTO, MapSpec::REST].contains(&name.as_str());
            require(!reserved, top.at("poses").key(name), "maps use this word themselves; give the pose another name");
            for (joint, change) in pose {
                require(
                    sane(change.turn().iter().chain(&change.shift())),
                    top.at("poses").at(name).at(joint),
                    NOT_SANE,
                );
            }
        }
        for (index, shape) in self.shapes.iter().enumerate() {
            let place = top.at("shapes").at(index);
            require(sane(shape.center.iter().chain(&shape.radii)), place.clone(), NOT_SANE);
            require(shape.radii.iter().all(|radius| *radius > 0.0), place.at("radii"), "radii must be above zero");
        }
        for (name, marker) in &self.markers {
            problems.extend(marker.check(&top.at("markers").at(name)));
        }
        problems
    }
}

impl crate::spec::MarkerSpec {
    pub(crate) fn check(&self, place: &Place) -> Option<Problem> {
        if self.joint.is_some() && self.source_joint.is_some() {
            return Some(place.error("a marker rides on one joint: give `joint` or `source_joint`, not both"));
        }
        (!sane(self.position.iter().chain(&self.rotation))).then(|| place.error(NOT_SANE))
    }
}
