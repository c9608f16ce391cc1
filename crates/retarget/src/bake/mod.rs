//! Solves one clip on one target.

mod additive;
mod events;
mod follow;
mod keys;
mod shear;

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use glam::Vec3;
use rigcast_anim::{Clip, Curve};
use rigcast_math::simd::LANES;
use rigcast_rig::{AdjustSpec, Character, Checked, FrameId, MapSpec, Problem, has_error};

use crate::analysis::Analysis;
use crate::debug::DebugShape;
use crate::frame::FrameView;
use crate::live::LiveSolver;
use crate::markers::MarkerReach;
pub use crate::op::RootLock;
use crate::op::{ClipContext, Stage, Step};
use crate::pair::RigPair;
use crate::stack::{Input, Plan, StackSpec, add_missing_root, resolve};
pub use crate::whole_body::{Miss, MissKind};
pub use additive::make_additive;
pub use events::{Event, Events};
use keys::KeyRecorder;

/// One pose that a body cannot do misses many constraints at once, and the worst say enough.
const MAX_MISSES_TOLD: usize = 2;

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
}

/// Where a clip's settings ask a hand to be.
#[derive(Clone, Debug, PartialEq)]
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
    pub debug: Vec<DebugShape>,
    pub hand_targets: Vec<HandTarget>,
    /// The worst frame of each constraint that was not met, the worst of those first.
    pub misses: Vec<Miss>,
    /// Whether travel was taken out on purpose.
    pub in_place: bool,
    /// Empty unless asked for.
    pub events: Events,
}

/// No value and no error means that it was cancelled.
pub fn solve(
    analysis: &Analysis,
    target: &Character,
    map: &MapSpec,
    stack: &StackSpec,
    options: &SolveOptions,
) -> Checked<Solved> {
    let mut problems = Vec::new();
    let solved = plan(analysis, target, map, stack, options, &mut problems).and_then(|plan| {
        if options.live { Some(run_live(analysis, &plan)) } else { bake(analysis, &plan, options, &mut problems) }
    });
    problems.extend(solved.iter().flat_map(|solved| &solved.misses).filter_map(Miss::to_problem).take(MAX_MISSES_TOLD));
    Checked::new(solved, problems)
}

fn plan(
    analysis: &Analysis,
    target: &Character,
    map: &MapSpec,
    stack: &StackSpec,
    options: &SolveOptions,
    problems: &mut Vec<Problem>,
) -> Option<Plan> {
    let pair = RigPair::bind(&analysis.source, &analysis.calibrated, analysis.floor, target, map).report(problems);
    let mut ops = resolve(stack, &options.profiles).report(problems)?;
    if options.root_lock != RootLock::None {
        add_missing_root(&mut ops);
    }
    let input = if options.live { Input::Live } else { Input::Clip(analysis) };
    let mut plan = Plan::bind(pair?, &ops, input, options.root_lock).report(problems)?;
    if options.unstyled {
        plan.remove_style();
    }
    if !options.adjustments.is_empty() && !options.live {
        plan.add_adjustments(analysis, &options.adjustments, &stack.written_ops(&options.profiles), problems);
    }
    (!has_error(problems)).then_some(())?;
    plan.steps.retain(|step| options.lod <= step.max_lod);
    if let Some(count) = options.ops {
        let later = plan.steps.split_off(count.min(plan.steps.len()));
        plan.steps.extend(later.into_iter().filter(|step| step.stage == Stage::Solve));
    }
    Some(plan)
}

fn to_solved(analysis: &Analysis, plan: &Plan, keys: KeyRecorder) -> Solved {
    let (timeline, times) = (analysis.timeline, analysis.timeline.key_times());
    let duration = times[timeline.frames - 1];
    // A face's clip leaves the body unkeyed, so that it plays on top of another.
    let is_face_alone = analysis.source.rig.chains.is_empty();
    let clip = Clip {
        name: analysis.name.clone(),
        duration,
        fps: timeline.fps,
        joints: if is_face_alone {
            vec![Default::default(); plan.pair.target.rig.tree.file_joint_count]
        } else {
            keys.finish(&times)
        },
        curves: curves(&plan.steps, &analysis.curves),
    };
    let mut rotations = clip.joints.iter().flat_map(|tracks| &tracks.rotation).flat_map(|track| &track.values);
    debug_assert!(rotations.all(|rotation| rotation.is_normalized()), "a solve gives unit rotations");
    let op_costs = plan.steps.iter().map(|step| (step.name.clone(), Duration::ZERO)).collect();
    let in_place = plan.steps.iter().any(|step| step.op.holds_in_place());
    Solved {
        clip,
        op_costs,
        debug: Vec::new(),
        hand_targets: Vec::new(),
        misses: Vec::new(),
        in_place,
        events: Events::default(),
    }
}

fn hand_target(reach: &MarkerReach, context: &ClipContext) -> HandTarget {
    let rig = &context.pair.target.rig;
    let joint = rig.last_file_joint(&rig.chains[reach.chain]);
    let rest = rig.tree.rest[joint];
    let point = reach.point + (rig.tree.rest_position(rig.chains[reach.chain].end()) - rest.position);
    let marker = |frame: FrameId, view: FrameView<LANES>| {
        reach.frames.contains(&frame).then(|| (frame.index(), reach.marker.posed(view, |joint| view.joint(joint)).1))
    };
    HandTarget {
        chain: reach.spec.chain.clone(),
        marker: reach.spec.marker.clone(),
        joint: joint.index(),
        point: rest.orientation.inverse() * point / rest.scale,
        frames: context.map_frames(marker).into_iter().flatten().collect(),
    }
}

fn bake(analysis: &Analysis, plan: &Plan, options: &SolveOptions, problems: &mut Vec<Problem>) -> Option<Solved> {
    let mut context = ClipContext::new(analysis, &plan.pair, plan.rules, options.cancel);
    let (mut costs, mut debug, mut misses) = (Vec::new(), Vec::new(), Vec::new());
    let mut events = None;
    for step in &plan.steps {
        // The distance is measured before any travel is taken out.
        if options.events && step.stage == Stage::Finish && events.is_none() {
            events = Some(Events::find(&context, &plan.reaches, problems));
        }
        let began = options.time_ops.then(Instant::now);
        let controls = context.prepare_step(step)?;
        costs.push(began.map_or(Duration::ZERO, |began| began.elapsed()));
        misses.extend_from_slice(&controls.misses);
        problems.extend_from_slice(&controls.problems);
        if let Some(controls) = options.debug_shapes.then(|| controls.clone()) {
            context.for_each_frame(|frame, after| {
                let mut debug_draw = Vec::new();
                step.op.draw(after, controls.frame(frame), &mut debug_draw);
                debug.extend(debug_draw.into_iter().map(|(kind, geometry)| DebugShape {
                    op: step.name.clone(),
                    frame: frame.index(),
                    kind,
                    geometry,
                }));
            });
        }
    }
    let events =
        events.or_else(|| options.events.then(|| Events::find(&context, &plan.reaches, problems))).unwrap_or_default();
    let mut keys = KeyRecorder::new(&plan.pair, context.frames());
    context.finish(options.time_ops.then_some(&mut costs[..]), |block, pose| {
        keys.add(FrameId::new(block * LANES), pose)
    })?;
    let hand_targets = plan.reaches.iter().map(|reach| hand_target(reach, &context)).collect();
    let op_costs = plan.steps.iter().map(|step| step.name.clone()).zip(costs).collect();
    Some(Solved { op_costs, debug, hand_targets, misses, events, ..to_solved(analysis, plan, keys) })
}

fn run_live(analysis: &Analysis, plan: &Plan) -> Solved {
    let (mut live, mut keys) = (LiveSolver::new(plan), KeyRecorder::new(&plan.pair, analysis.motion.frames));
    for frame in analysis.motion.frame_ids() {
        live.source.copy_lane(&analysis.motion.blocks[frame.block()], frame.lane());
        keys.add(frame, live.run(plan, 1.0 / analysis.fps(), 0, None));
    }
    to_solved(analysis, plan, keys)
}

fn curves(steps: &[Step], source: &[Curve]) -> Vec<Curve> {
    let mut curves: indexmap::IndexMap<_, Curve> = indexmap::IndexMap::new();
    for step in steps {
        for mut curve in source.iter().flat_map(|curve| step.op.curves(curve)) {
            curve.track.values.iter_mut().enumerate().for_each(|(frame, value)| *value *= step.weight_at(frame));
            match curves.get_mut(&(curve.name.clone(), curve.target)) {
                Some(sum) => sum.track.values.iter_mut().zip(curve.track.values).for_each(|(sum, value)| *sum += value),
                None => _ = curves.insert((curve.name.clone(), curve.target), curve),
            }
        }
    }
    curves.into_values().collect()
}
