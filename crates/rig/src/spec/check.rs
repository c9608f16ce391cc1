//! The mistakes in a document that show with no skeleton.

use super::{ChainSource, EventSpec, MapSpec, MarkerSpec, ReachSpec, RigSpec, Solver};
use crate::problem::{Document, DocumentPath, Problem};

/// Whether lengths or angles are finite, and small enough to stay so through a solve.
pub fn is_in_range<'a>(numbers: impl IntoIterator<Item = &'a f32>) -> bool {
    numbers.into_iter().all(|number| number.abs() <= 1e6)
}

pub const OUT_OF_RANGE: &str = "numbers must be finite, and at most a million either way";

/// A range that may be given in frames or in seconds.
pub(super) fn check_span(frames: Option<[usize; 2]>, seconds: Option<[f64; 2]>, place: &DocumentPath) -> Vec<Problem> {
    let faults = [
        (frames.is_some_and(|[first, last]| first > last), "frames", "a range is [first, last]"),
        (
            seconds.is_some_and(|[first, last]| !(0.0..=last).contains(&first)),
            "seconds",
            "a range is [first, last], from 0",
        ),
        (frames.is_some() && seconds.is_some(), "seconds", "give `frames` or `seconds`, not both"),
    ];
    faults.into_iter().filter(|(is_so, ..)| *is_so).map(|(_, key, message)| place.at(key).error(message)).collect()
}

impl RigSpec {
    pub fn check(&self) -> Vec<Problem> {
        let document = DocumentPath::root(Document::Rig);
        let mut problems = Vec::new();
        let mut require = |holds: bool, place: DocumentPath, message: &str| {
            problems.extend((!holds).then(|| place.error(message)));
        };
        let level = self.up.vector().dot(self.forward.vector()) == 0.0;
        let askew = format!("forward ({}) must be at right angles to up ({})", self.forward, self.up);
        require(level, document.at(if self.forward == rigcast_anim::Axis::Z { "up" } else { "forward" }), &askew);
        require(
            (1e-6..=1e6).contains(&self.unit),
            document.at("unit"),
            "unit is metres in one unit: 0.01 for centimetres",
        );
        for (name, chain) in &self.chains {
            let place = document.at("chains").at(name);
            let ordered = |&[min, max]: &[f32; 2]| 0.0 <= min && min <= max && max <= 180.0;
            require(chain.limits.iter().all(ordered), place.at("limits"), "a limit is [least, most], from 0 to 180");
            require(is_in_range(chain.tip.iter().flatten()), place.at("tip"), OUT_OF_RANGE);
            require(chain.tip != Some([0.0; 3]), place.at("tip"), "a tip must lie away from its joint; leave it out");
            require(chain.goal || chain.solver == Solver::Auto, place.at("solver"), "a solver needs `goal = true`");
        }
        for (name, pose) in &self.poses {
            require(
                name != MapSpec::REST,
                document.at("poses").key(name),
                "maps use this word themselves; give the pose another name",
            );
            for (joint, change) in pose {
                require(
                    change.shift() == [0.0; 3] || !self.is_from_auto(name),
                    document.at("poses").at(name).at(joint),
                    "a change to the automatic pose can only turn; to move the body, use a [[style]]",
                );
                require(
                    is_in_range(change.turn().iter().chain(&change.shift())),
                    document.at("poses").at(name).at(joint),
                    OUT_OF_RANGE,
                );
            }
        }
        for (index, shape) in self.shapes.iter().enumerate() {
            let place = document.at("shapes").at(index);
            require(is_in_range(shape.center.iter().chain(&shape.radii)), place.clone(), OUT_OF_RANGE);
            require(shape.radii.iter().all(|radius| *radius > 0.0), place.at("radii"), "radii must be above zero");
        }
        for (index, name) in self.from_auto.iter().enumerate().filter(|(_, name)| !self.poses.contains_key(*name)) {
            problems.push(document.at("from_auto").at(index).unknown(
                "pose",
                name,
                self.poses.keys().map(String::as_str),
            ));
        }
        for (index, style) in self.style.iter().enumerate() {
            problems.extend(style.to_adjustment().check(&document.at("style").at(index)));
        }
        for (name, marker) in &self.markers {
            problems.extend(marker.check(&document.at("markers").at(name)));
        }
        problems
    }
}

impl MarkerSpec {
    pub fn check(&self, place: &DocumentPath) -> Option<Problem> {
        if self.joint.is_some() && self.source_joint.is_some() {
            return Some(place.error("a marker rides on one joint: give `joint` or `source_joint`, not both"));
        }
        if self.partner.is_some() && self.joint.is_none() {
            return Some(place.at("partner").error("give the `joint` of the partner that the marker rides on"));
        }
        (!is_in_range(self.position.iter().chain(&self.rotation))).then(|| place.error(OUT_OF_RANGE))
    }
}

impl ReachSpec {
    pub fn check(&self, place: &DocumentPath) -> Vec<Problem> {
        let mut problems = check_span(self.frames, self.seconds, place);
        if !(0.0..=60.0).contains(&self.ease) {
            problems.push(place.at("ease").error("`ease` is in seconds, from 0 to 60"));
        }
        problems
    }
}

impl EventSpec {
    pub fn check(&self, place: &DocumentPath) -> Option<Problem> {
        if self.name.trim().is_empty() {
            return Some(place.at("name").error("an event needs a name"));
        }
        (self.frame.is_some() == self.seconds.is_some())
            .then(|| place.error("an event needs `frame` or `seconds`, not both"))
    }
}

impl MapSpec {
    pub fn check(&self, source: &RigSpec, target: &RigSpec) -> Vec<Problem> {
        let document = DocumentPath::root(Document::Map);
        let mut problems = Vec::new();
        for (key, name, rig) in [("source_pose", &self.source_pose, source), ("target_pose", &self.target_pose, target)]
        {
            let known = || [Self::AUTO, Self::REST].into_iter().chain(rig.poses.keys().map(String::as_str));
            problems.extend(known().all(|pose| pose != name).then(|| document.at(key).unknown("pose", name, known())));
        }
        for (name, from) in &self.chains {
            if !target.chains.contains_key(name) {
                let known = target.chains.keys().map(String::as_str);
                problems.push(document.at("chains").key(name).unknown("target chain", name, known));
            }
            let from = self.source_of(name).filter(|_| *from != ChainSource::SameName(false));
            if let Some(from) = from.filter(|from| !source.chains.contains_key(*from)) {
                let known = source.chains.keys().map(String::as_str);
                problems.push(document.at("chains").at(name).unknown("source chain", from, known));
            }
        }
        let paired = |name: &String| self.source_of(name).is_some_and(|from| source.chains.contains_key(from));
        // A source with no chains is a face, which has only curves to give.
        if problems.is_empty() && !source.chains.is_empty() && !target.chains.keys().any(paired) {
            let list = |rig: &RigSpec| rig.chains.keys().cloned().collect::<Vec<_>>().join(", ");
            problems.push(document.at("chains").error(format!(
                "no chain is paired, so the target would not move; pair its chains ({}) with the source's ({})",
                list(target),
                list(source)
            )));
        }
        problems
    }
}
