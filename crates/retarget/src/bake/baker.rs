//! Runs one performer's plan over a whole clip, a step at a time.

use std::time::{Duration, Instant};

use glam::{Affine3A, Vec3};
use rigcast_anim::{Clip, Curve};
use rigcast_math::simd::LANES;
use rigcast_rig::{ChainId, FrameId, Problem, Rig};

use super::keys::KeyRecorder;
use super::{Events, HandTarget, Miss, SolveOptions, Solved};
use crate::analysis::Analysis;
use crate::debug::{DebugShape, LimbHold, holds_from};
use crate::footing::{Footing, FootingTrack};
use crate::frame::FrameView;
use crate::markers::MarkerReach;
use crate::op::{ClipContext, Controls, Stage, Step};
use crate::stack::Plan;

/// Leg lengths by which an op must move a goal to count as holding it.
const LEAST_HOLD: f32 = 0.002;

/// One pose that a body cannot do misses many constraints at once, and the worst say enough.
const MAX_MISSES_TOLD: usize = 2;

pub struct Baker<'a> {
    pub context: ClipContext<'a>,
    pub plan: &'a Plan,
    options: &'a SolveOptions<'a>,
    /// By step so far.
    costs: Vec<Duration>,
    debug: Vec<Vec<DebugShape>>,
    holds: Vec<Vec<LimbHold>>,
}

impl<'a> Baker<'a> {
    /// `shared` are the options of the solve as a whole.
    pub fn new(analysis: &'a Analysis, plan: &'a Plan, options: &'a SolveOptions, shared: &'a SolveOptions) -> Self {
        let mut context = ClipContext::new(analysis, &plan.pair, plan.rules, shared.cancel);
        context.reports_holds = options.debug_shapes;
        Self { context, plan, options, costs: Vec::new(), debug: Vec::new(), holds: Vec::new() }
    }

    /// The place of the first step that is wanted.
    pub fn place_of(&self, is_wanted: impl Fn(&Step) -> bool) -> Option<usize> {
        self.plan.steps.iter().position(is_wanted)
    }

    /// Leaves it with just the first `count` steps prepared. `None` if cancelled.
    pub fn prepare_up_to(&mut self, count: usize) -> Option<()> {
        self.context.rewind(count);
        self.costs.truncate(count);
        self.debug.truncate(count);
        self.holds.truncate(count);
        for step in &self.plan.steps[self.costs.len()..count] {
            let goals_before =
                (self.options.debug_shapes && matches!(step.stage, Stage::Goal(_))).then(|| self.goals());
            let began = self.options.time_ops.then(Instant::now);
            let controls = self.context.prepare_step(step)?;
            self.costs
                .push(began.map_or(Duration::ZERO, |began| began.elapsed().saturating_sub(controls.time_for_holds)));
            let controls = self.options.debug_shapes.then(|| controls.clone());
            self.debug.push(controls.map_or(Vec::new(), |controls| self.draw(step, &controls)));
            self.holds.push(goals_before.map_or(Vec::new(), |before| self.moved_goals(step, &before)));
        }
        Some(())
    }

    /// Takes the next step with controls that the whole cast has decided.
    pub fn add_step(&mut self, controls: Controls) {
        self.context.add_step(&self.plan.steps[self.costs.len()], controls);
        self.costs.push(Duration::ZERO);
        self.debug.push(Vec::new());
        self.holds.push(Vec::new());
    }

    /// By frame, each chain's goal as the steps so far leave it. It is measured from the chain's end, because a limb
    /// that only goes along with the body is not held.
    fn goals(&self) -> Vec<Vec<Vec3>> {
        let chains = &self.plan.pair.target.rig.chains;
        self.context.map_frames(|_, view| {
            chains.indices().map(|chain| view.goal(chain).1 - view.position(chains[chain].end())).collect()
        })
    }

    fn moved_goals(&self, step: &Step, before: &[Vec<Vec3>]) -> Vec<LimbHold> {
        let (target, after) = (&self.plan.pair.target, self.goals());
        let held = target.rig.chains.iter().enumerate().filter(|(_, chain)| chain.goal).map(|(place, chain)| {
            let is_moved = |(before, after): (&Vec<Vec3>, &Vec<Vec3>)| {
                before[place].distance(after[place]) > LEAST_HOLD * target.leg_length
            };
            ((step.name.clone(), chain.name.clone()), before.iter().zip(&after).map(is_moved).collect())
        });
        holds_from(held.collect())
    }

    fn draw(&self, step: &Step, controls: &Controls) -> Vec<DebugShape> {
        let mut shapes = Vec::new();
        self.context.for_each_frame(|frame, after| {
            let mut debug_draw = Vec::new();
            step.op.draw(after, controls.frame(frame), &mut debug_draw);
            let shape = |(kind, geometry)| DebugShape { op: step.name.clone(), frame: frame.index(), kind, geometry };
            shapes.extend(debug_draw.into_iter().map(shape));
        });
        shapes
    }

    fn pelvis_path(&self) -> Vec<Affine3A> {
        let pelvis = self.plan.pair.target.rig.pelvis;
        self.context
            .map_frames(|_, view| Affine3A::from_rotation_translation(view.joint(pelvis).0, view.position(pelvis)))
    }

    /// The ground that was given, or else the source's.
    fn footings(&self) -> Vec<FootingTrack> {
        let (context, target) = (&self.context, &self.plan.pair.target);
        let given = context.control_tracks().map(|controls| &controls.footings).find(|tracks| !tracks.is_empty());
        let of_source = |&leg: &_| {
            let footings = context.source_footings(leg);
            (!footings.is_empty()).then(|| FootingTrack { chain: target.rig.chains[leg].name.clone(), footings })
        };
        given.cloned().unwrap_or_else(|| target.legs.iter().filter_map(of_source).collect())
    }

    /// Also returns, by frame, the move by which the clip was held in place; that is empty if it was not. `None` if
    /// cancelled.
    pub fn finish(mut self, problems: &mut Vec<Problem>) -> Option<(Solved, Vec<Affine3A>)> {
        let (plan, options, analysis) = (self.plan, self.options, self.context.analysis);
        let first_finish = self.place_of(|step| step.stage == Stage::Finish).unwrap_or(plan.steps.len());
        self.prepare_up_to(first_finish.max(self.costs.len()))?;
        // The distance is measured before any travel is taken out.
        let events =
            if options.events { Events::find(&self.context, &plan.reaches, problems) } else { Events::default() };
        let travelling = plan.steps.iter().any(|step| step.op.holds_in_place()).then(|| self.pelvis_path());
        self.prepare_up_to(plan.steps.len())?;
        let held = travelling
            .map(|path| self.pelvis_path().into_iter().zip(path).map(|(to, from)| to * from.inverse()).collect());
        let (holding, mut footings): (Vec<Affine3A>, _) = (held.unwrap_or_default(), self.footings());
        for (footing, by) in footings.iter_mut().flat_map(|track| track.footings.iter_mut().zip(&holding)) {
            let pivot = by.transform_point3(footing.pivot);
            let (rise, tilt) = (footing.rise + pivot.y - footing.pivot.y, by.transform_vector3(footing.tilt));
            *footing = Footing { pivot: pivot.with_y(footing.pivot.y), rise, tilt };
        }

        let Self { context, mut costs, debug, holds, .. } = self;
        let mut keys = KeyRecorder::new(&plan.pair, context.frames());
        context.finish(options.time_ops.then_some(&mut costs[..]), |block, pose| {
            keys.add(FrameId::new(block * LANES), pose)
        })?;
        let misses: Vec<Miss> = context.control_tracks().flat_map(|controls| controls.misses.clone()).collect();
        problems.extend(context.control_tracks().flat_map(|controls| controls.problems.clone()));
        problems.extend(misses.iter().filter_map(Miss::to_problem).take(MAX_MISSES_TOLD));
        let solved = Solved {
            op_costs: plan.steps.iter().map(|step| step.name.clone()).zip(costs).collect(),
            debug: debug.into_iter().flatten().collect(),
            holds: holds
                .into_iter()
                .chain(context.control_tracks().map(|controls| controls.holds.clone()))
                .flatten()
                .collect(),
            hand_targets: plan.reaches.iter().map(|reach| hand_target(reach, &context)).collect(),
            misses,
            events,
            footings,
            seats: context.control_tracks().flat_map(|controls| controls.seats.clone()).collect(),
            ..to_solved(analysis, plan, keys)
        };
        Some((solved, holding))
    }
}

pub fn to_solved(analysis: &Analysis, plan: &Plan, keys: KeyRecorder) -> Solved {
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
        holds: Vec::new(),
        hand_targets: Vec::new(),
        misses: Vec::new(),
        in_place,
        events: Events::default(),
        stride: plan.pair.travel_ratio / plan.pair.size_ratio,
        props: Vec::new(),
        footings: Vec::new(),
        seats: Vec::new(),
        partners: Vec::new(),
    }
}

/// A hand's target with no frames yet. `point` is from the chain's end, as at rest.
pub fn hand_point(rig: &Rig, chain: ChainId, point: Vec3, marker: &str) -> HandTarget {
    let joint = rig.last_file_joint(&rig.chains[chain]);
    let rest = rig.tree.rest[joint];
    let point = point + (rig.tree.rest_position(rig.chains[chain].end()) - rest.position);
    HandTarget {
        chain: rig.chains[chain].name.clone(),
        marker: marker.to_owned(),
        joint: joint.index(),
        point: rest.orientation.inverse() * point / rest.scale,
        frames: Vec::new(),
    }
}

fn hand_target(reach: &MarkerReach, context: &ClipContext) -> HandTarget {
    let marker = |frame: FrameId, view: FrameView<LANES>| {
        let place = || reach.marker.posed(view, (&context.partners, frame), |joint| view.joint(joint)).1;
        reach.frames.contains(&frame).then(|| (frame.index(), place()))
    };
    let frames = context.map_frames(marker).into_iter().flatten().collect();
    HandTarget { frames, ..hand_point(&context.pair.target.rig, reach.chain, reach.point, &reach.spec.marker) }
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
