//! Solves one clip on one target, or one take on the whole cast of a scene.

mod additive;
mod baker;
mod cast;
mod events;
mod follow;
mod keys;
mod prop_paths;
mod props;
mod role;
mod shear;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use glam::Vec3;
use rigcast_anim::Clip;
use rigcast_rig::{
    AdjustSpec, Character, Checked, Document, DocumentPath, MapSpec, Problem, PropSpec, SeatSpec, Severity,
};

use crate::analysis::Analysis;
use crate::debug::{DebugShape, LimbHold};
use crate::footing::FootingTrack;
use crate::live::LiveSolver;
pub use crate::op::RootLock;
pub use crate::ops::ground::Ground;
use crate::stack::{Plan, StackSpec};
pub use crate::whole_body::{Miss, MissKind};
pub use additive::make_additive;
pub use events::{Event, Events};
use keys::KeyRecorder;
pub use props::SolvedProp;
pub use role::Performer;
use role::Role;

#[derive(Clone, Debug, Default)]
pub struct SolveOptions<'a> {
    /// A later profile overrides an earlier one.
    pub profiles: Vec<String>,
    pub lod: u32,
    pub root_lock: RootLock,
    /// The clip's adjustments for this target, each with its place in the clip's list.
    pub adjustments: Vec<(usize, AdjustSpec)>,
    /// Leaves out the target's style.
    pub unstyled: bool,
    /// Finds footsteps and the like.
    pub events: bool,
    /// Runs only the first of the ops that `Solved::op_costs` lists, and solves any goals that they leave.
    pub ops: Option<usize>,
    pub debug_shapes: bool,
    /// Sees one frame at a time, as the runtime does.
    pub live: bool,
    pub time_ops: bool,
    pub cancel: Option<&'a AtomicBool>,
    /// The scene's other performers, the place among them at which this one comes, and what they call it.
    pub partners: Vec<Arc<Performer>>,
    pub place: usize,
    pub name: String,
    /// The source's props that come along, each with its node named.
    pub props: Vec<PropSpec>,
    /// Whether any other prop that a hand holds does too. The user is told of those unless this is given.
    pub held_props: Option<bool>,
    pub seat: Option<SeatSpec>,
    pub ground: Option<Ground>,
}

/// Where a clip's settings ask a hand to be.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct HandTarget {
    pub chain: String,
    pub marker: String,
    pub joint: usize,
    /// The point that is to meet the marker, in the joint's own space.
    pub point: Vec3,
    /// The frames of the result on which the hand is fully there, with the marker in model space.
    pub frames: Vec<(usize, Vec3)>,
}

pub struct Solved {
    pub clip: Clip,
    /// Each op that ran, by name. The times are zero unless asked for.
    pub op_costs: Vec<(String, Duration)>,
    /// These two are empty unless debug shapes are asked for.
    pub debug: Vec<DebugShape>,
    pub holds: Vec<LimbHold>,
    pub hand_targets: Vec<HandTarget>,
    /// The worst frame of each constraint that was not met, the worst of those first.
    pub misses: Vec<Miss>,
    /// Whether travel was taken out on purpose.
    pub in_place: bool,
    /// Empty unless asked for.
    pub events: Events,
    /// How many times as far it travels as its legs alone would give, so as to keep with its partners.
    pub stride: f32,
    pub props: Vec<SolvedProp>,
    /// The ground under the target, where that is not its floor.
    pub footings: Vec<FootingTrack>,
    /// The frames in which it was put on a seat, with that seat's height in model space.
    pub seats: Vec<(Range<usize>, f32)>,
    /// One for each of the options' partners.
    pub partners: Vec<Checked<Solved>>,
}

/// No value and no error means that it was cancelled.
pub fn solve(
    analysis: &Analysis,
    target: &Character,
    map: &MapSpec,
    stack: &StackSpec,
    options: &SolveOptions,
) -> Checked<Solved> {
    let own = Role { name: &options.name, analysis, target, map, stack, options };
    if options.live {
        let mut problems = Vec::new();
        let plan = own.pair(&mut problems).and_then(|pair| own.plan(pair, false, &mut problems));
        return Checked::new(plan.map(|plan| run_live(analysis, &plan)), problems);
    }
    let mut roles: Vec<Role> = options.partners.iter().map(|partner| partner.role()).collect();
    let place = options.place.min(roles.len());
    roles.insert(place, own);
    let mut results = cast::bake(&roles, options);
    let Checked { value, mut problems } = results.remove(place);
    for (partner, result) in options.partners.iter().zip(&results) {
        let errors = result.problems.iter().filter(|problem| problem.severity == Severity::Error);
        let failure =
            |error: &Problem| format!("its partner \"{}\" cannot be solved: {}", partner.options.name, error.message);
        problems
            .extend(errors.take(1).map(|error| DocumentPath::root(Document::Clip).at("partner").error(failure(error))));
    }
    Checked::new(value.map(|solved| Solved { partners: results, ..solved }), problems)
}

fn run_live(analysis: &Analysis, plan: &Plan) -> Solved {
    let (mut live, mut keys) = (LiveSolver::new(plan), KeyRecorder::new(&plan.pair, analysis.motion.frames));
    for frame in analysis.motion.frame_ids() {
        live.source.copy_lane(&analysis.motion.blocks[frame.block()], frame.lane());
        keys.add(frame, live.run(plan, 1.0 / analysis.fps(), 0, None));
    }
    baker::to_solved(analysis, plan, keys)
}
