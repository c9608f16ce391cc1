//! Puts a character's style and a clip's adjustments among the steps of a plan.

use rigcast_rig::{AdjustSpec, Document, DocumentPath, Problem};

use super::{Plan, WrittenOp};
use crate::analysis::Analysis;
use crate::op::{Stage, Step};
use crate::ops::adjust::{AdjustKeys, AdjustOp, Adjustment};

/// What reports call the two.
const STYLE: &str = "style";
const ADJUST: &str = "adjust";

/// The most entries of either that are carried out on one clip. Each takes memory in every frame.
const MAX_ENTRIES: usize = 256;

fn too_many(count: usize, list: &DocumentPath) -> Option<Problem> {
    (count > MAX_ENTRIES).then(|| list.error(format!("there are {count} of these, and the most is {MAX_ENTRIES}")))
}

impl Plan {
    /// It comes before the ops that see to contacts, so that those hold on the styled body.
    pub(super) fn add_style(&mut self, problems: &mut Vec<Problem>) {
        let (list, styles) = (DocumentPath::root(Document::Rig).at(STYLE), &self.pair.target.rig.spec.style);
        problems.extend(too_many(styles.len(), &list));
        let bound = styles.iter().enumerate().take(MAX_ENTRIES).filter_map(|(index, style)| {
            Adjustment::bind(&self.pair, None, &style.to_adjustment(), list.at(index), problems)
        });
        let op = AdjustOp::new(&self.pair, bound.collect(), None);
        let is_later = |step: &Step| matches!(step.stage, Stage::Goal(_) | Stage::Solve | Stage::Finish);
        let place = self.steps.iter().position(is_later).unwrap_or(self.steps.len());
        self.steps.splice(place..place, op.map(|op| Step::implied(STYLE, Box::new(op), false)));
    }

    pub fn remove_style(&mut self) {
        self.steps.retain(|step| step.name != STYLE || step.stage != Stage::Pose);
    }

    /// Each comes with its place in the clip's list. `ops` are all that the stack has, whether they run or not.
    pub fn add_adjustments(
        &mut self,
        analysis: &Analysis,
        specs: &[(usize, AdjustSpec)],
        ops: &[WrittenOp],
        problems: &mut Vec<Problem>,
    ) {
        let (list, mut bound) = (DocumentPath::root(Document::Clip).at(ADJUST), Vec::new());
        problems.extend(too_many(specs.len(), &list));
        for (index, spec) in specs.iter().take(MAX_ENTRIES) {
            let place = list.at(*index);
            let Some(name) = &spec.op else {
                bound.extend(Adjustment::bind(&self.pair, Some(analysis), spec, place, problems));
                continue;
            };
            problems.extend(spec.check(&place));
            let known = || ops.iter().map(|op| op.name.as_str());
            problems.extend(known().all(|op| op != name).then(|| place.at("op").unknown("op", name, known())));
            let (keys, frames) = (AdjustKeys::new(spec, Some(analysis), &place, problems), analysis.motion.frames);
            for step in self.steps.iter_mut().filter(|step| step.name == *name) {
                step.keyed_weights.resize(frames, 1.0);
                step.keyed_weights.iter_mut().zip(keys.op_weights(frames)).for_each(|(own, weight)| *own *= weight);
            }
        }
        // Twist joints, pins and the root follow an adjusted body, unless they are what is adjusted.
        let rig = &self.pair.target.rig;
        let is_placed_last = |adjustment: &Adjustment| {
            let joint = adjustment.joint();
            rig.twist.contains(&joint) || rig.root == Some(joint) || rig.spec.pins.contains_key(&rig.labels[joint])
        };
        let (last, body) = bound.into_iter().partition(is_placed_last);
        for (adjustments, place) in [(last, self.steps.len()), (body, self.after_solve())] {
            let op = AdjustOp::new(&self.pair, adjustments, Some(&self.reaches));
            self.steps.splice(place..place, op.map(|op| Step::implied(ADJUST, Box::new(op), true)));
        }
    }
}
