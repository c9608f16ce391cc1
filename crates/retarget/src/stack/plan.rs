//! A stack bound to a pair: ops that cannot fail, ready to run on any frames.

use super::Binder;
use super::resolve::Resolved;
use crate::analysis::Analysis;
use crate::bake::RootLock;
use crate::frame::{Frame, State};
use crate::lanes::Real;
use crate::markers::{self, Reach};
use crate::ops::{AnyOp, Apply, Stage};
use crate::pair::Pair;
use crate::pose::SourcePose;
use crate::problem::Checked;

pub struct Step {
    pub name: String,
    pub op: Box<dyn AnyOp>,
    pub weight: f32,
    pub max_lod: u32,
    pub solves: bool,
}

pub struct Plan {
    pub pair: Pair,
    pub steps: Vec<Step>,
    pub reaches: Vec<Reach>,
}

/// What is known of the motion that a plan will run on.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// Not even its rig: the stack is being checked against a target alone.
    Unknown,
    Live,
    Clip(&'a Analysis),
}

impl Plan {
    pub fn bind(pair: Pair, ops: &[Resolved], input: Input, root_lock: RootLock) -> Checked<Self> {
        let (mut problems, mut steps) = (Vec::new(), Vec::new());
        let (rig, source_known) = (&pair.target.rig, !matches!(input, Input::Unknown));
        let analysis = if let Input::Clip(analysis) = input { Some(analysis) } else { None };
        let reaches = analysis.map_or(Vec::new(), |analysis| markers::bind(&pair, analysis, &mut problems));
        for op in ops {
            for (name, place) in op.named.iter().filter(|(name, _)| rig.chain_index(name).is_none()) {
                problems.push(place.unknown("chain", name, rig.chains.iter().map(|chain| chain.name.as_str())));
            }
            let chains = op
                .chains
                .as_ref()
                .map(|names| names.iter().filter_map(|(name, place)| Some((rig.chain_index(name)?, place))).collect());
            let mut binder = Binder {
                pair: &pair,
                analysis,
                reaches: &reaches,
                root_lock,
                place: &op.place,
                problems: &mut problems,
                chains,
                source_known,
            };
            let bound = (op.kind.bind)(op.settings.clone().into(), &mut binder);
            steps.extend(bound.map(|bound| Step {
                name: op.name.clone(),
                op: bound,
                weight: op.weight,
                max_lod: op.max_lod,
                solves: op.kind.stage == Stage::Solve,
            }));
        }
        problems.extend(analysis.and_then(|analysis| super::dropped::stretch(&pair, ops, analysis)));
        Checked::new(Some(Self { pair, steps, reaches }), problems)
    }
}

impl Step {
    /// `spare` is scratch.
    pub fn run<const N: usize>(
        &self,
        pair: &Pair,
        source: &SourcePose<N>,
        controls: &[Real<N>],
        state: &mut State<N>,
        spare: &mut State<N>,
    ) where
        dyn AnyOp: Apply<N>,
    {
        if self.weight < 1.0 {
            state.pose.settle(&pair.target.rig.tree);
            spare.copy_from(state);
        }
        Apply::<N>::run(&*self.op, &mut Frame { pair, source, state }, controls);
        if self.weight < 1.0 {
            state.fade(pair, spare, self.weight);
        }
    }
}
