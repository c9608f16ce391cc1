//! Solves the performers of a scene together. A clip alone is a cast of one.
//!
//! They are spaced first. Each is then solved against the others as they stand so far: half way towards those that are
//! still to come, and all the way to those that are done. All but the last are solved once more, and then the props
//! are placed.

use glam::Vec3;
use rigcast_math::geometry::horizontal;
use rigcast_rig::{Checked, Problem};

use super::baker::Baker;
use super::props::CastProp;
use super::role::{Role, SPACING};
use super::{SolveOptions, Solved, prop_paths};
use crate::frame::{PosedPartner, RecordedPoses};
use crate::op::{GoalRole, Stage};
use crate::ops::displace::DisplaceOp;
use crate::pair::RigPair;
use crate::partners::approaches;

/// Seconds over which the way from one performer to another is smoothed.
const DIRECTION_SECONDS: f32 = 0.2;

/// A performer's partners are all the others, in order.
pub fn partners_of(own: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..count).filter(move |&other| other != own)
}

/// Gives the pairs one scale of travel, which asks the same change of stride of the largest and the smallest.
fn join(pairs: &mut [RigPair], roles: &[Role]) {
    let ratios = || pairs.iter().map(|pair| pair.size_ratio);
    let travel_ratio = (ratios().fold(f32::MAX, f32::min) * ratios().fold(0.0, f32::max)).sqrt();
    let alone: Vec<RigPair> = pairs.iter().map(|pair| RigPair { travel_ratio, ..pair.clone() }).collect();
    for (own, pair) in pairs.iter_mut().enumerate() {
        let partners = partners_of(own, roles.len()).map(|other| (roles[other].name.to_owned(), alone[other].clone()));
        *pair = RigPair { partners: partners.collect(), ..alone[own].clone() };
    }
}

/// Shows one performer the others, and which of them are solved.
fn show(bakers: &mut [Baker], own: usize, poses: &[(RecordedPoses, bool)]) {
    let posed = |other: usize| {
        let (target, is_solved) = poses[other].clone();
        PosedPartner { source: &bakers[other].context.analysis.motion.blocks, target, is_solved }
    };
    bakers[own].context.partners = partners_of(own, poses.len()).map(posed).collect();
}

fn record(bakers: &[Baker]) -> Vec<(RecordedPoses, bool)> {
    bakers.iter().map(|baker| (baker.context.record(), false)).collect()
}

fn space_out(bakers: &mut [Baker], props: &[CastProp]) -> Option<()> {
    let places: Vec<Option<usize>> = bakers.iter().map(|baker| baker.place_of(|step| step.name == SPACING)).collect();
    for (baker, place) in bakers.iter_mut().zip(&places) {
        baker.prepare_up_to(place.unwrap_or(first_to_meet(baker)))?;
    }
    let (poses, count) = (record(bakers), bakers.len());
    let mut needs = Vec::new();
    for own in 0..count {
        show(bakers, own, &poses);
        let mut grips: Vec<_> = props.iter().flat_map(|prop| prop.shared_grips(own)).collect();
        grips.sort_by_key(|grip| grip.frame);
        needs.push(approaches(&bakers[own].context, &grips));
    }
    let need = |own: usize, other: usize, frame: usize| needs[own][other - usize::from(other > own)][frame];
    for own in (0..count).filter(|&own| places[own].is_some()) {
        let context = &bakers[own].context;
        let mut shifts = vec![Vec3::ZERO; context.frames()];
        for other in partners_of(own, count) {
            let pelvis = |of: usize, frame| poses[of].0.joint(frame, bakers[of].plan.pair.target.rig.pelvis).1;
            let towards = context
                .frame_ids()
                .map(|frame| horizontal(pelvis(other, frame) - pelvis(own, frame)).normalize_or_zero());
            let towards = context
                .analysis
                .padding()
                .smooth(&towards.collect::<Vec<_>>(), context.analysis.frames_in(DIRECTION_SECONDS));
            let share = if places[other].is_some() { 0.5 } else { 1.0 };
            for (frame, (shift, towards)) in shifts.iter_mut().zip(towards).enumerate() {
                let [pull, push] = [0, 1].map(|kind| need(own, other, frame)[kind].max(need(other, own, frame)[kind]));
                *shift += towards * share * ((pull - 2.0 * push).max(0.0) - push);
            }
        }
        let mut controls = context.empty_controls(bakers[own].plan.steps[places[own]?].op.control_channels());
        context
            .frame_ids()
            .zip(shifts)
            .for_each(|(frame, shift)| DisplaceOp::move_pelvis(controls.frame_mut(frame), shift, Vec3::ZERO));
        bakers[own].add_step(controls);
    }
    Some(())
}

/// The place of the first step that depends on how the partners are posed.
fn first_to_meet(baker: &Baker) -> usize {
    let meets = baker.place_of(|step| matches!(step.stage, Stage::Goal(Some(GoalRole::Marker)) | Stage::Solve));
    meets.unwrap_or(baker.plan.solved())
}

fn meet(bakers: &mut [Baker]) -> Option<()> {
    bakers.iter_mut().try_for_each(|baker| baker.prepare_up_to(first_to_meet(baker)))?;
    let (mut poses, count) = (record(bakers), bakers.len());
    for own in (0..count).chain(0..count - 1) {
        show(bakers, own, &poses);
        let baker = &mut bakers[own];
        baker.prepare_up_to(first_to_meet(baker))?;
        baker.prepare_up_to(baker.plan.solved())?;
        poses[own] = (baker.context.record(), true);
    }
    (0..count).for_each(|own| show(bakers, own, &poses));
    Some(())
}

fn bake_all(roles: &[Role], shared: &SolveOptions, problems: &mut [Vec<Problem>]) -> Option<Vec<Solved>> {
    let pairs: Vec<_> = roles.iter().zip(&mut *problems).map(|(role, problems)| role.pair(problems)).collect();
    let mut pairs: Vec<RigPair> = pairs.into_iter().collect::<Option<_>>()?;
    if roles.len() > 1 {
        join(&mut pairs, roles);
    }
    let props = CastProp::find(roles, &pairs, problems);
    let plan = |(own, (pair, problems)): (usize, (RigPair, &mut Vec<Problem>))| {
        roles[own].plan(pair, props.iter().any(|prop| prop.is_held_by(own)), problems)
    };
    let plans: Vec<_> = pairs.into_iter().zip(&mut *problems).enumerate().map(plan).collect();
    let plans: Vec<_> = plans.into_iter().collect::<Option<_>>()?;
    let mut bakers: Vec<Baker> =
        roles.iter().zip(&plans).map(|(role, plan)| Baker::new(role.analysis, plan, role.options, shared)).collect();
    if roles.len() > 1 {
        space_out(&mut bakers, &props)?;
        meet(&mut bakers)?;
    }
    let paths = prop_paths::place(&props, &mut bakers)?;
    let finished: Vec<_> = bakers.into_iter().zip(problems).map(|(baker, problems)| baker.finish(problems)).collect();
    let (mut solved, holdings): (Vec<Solved>, Vec<_>) =
        finished.into_iter().collect::<Option<Vec<_>>>()?.into_iter().unzip();
    for (prop, path) in props.iter().zip(paths) {
        prop.deliver(&path, &plans, &holdings, &mut solved);
    }
    Some(solved)
}

/// One result for each role. If any has an error, none has a value.
pub fn bake(roles: &[Role], shared: &SolveOptions) -> Vec<Checked<Solved>> {
    let mut problems = vec![Vec::new(); roles.len()];
    let mut solved = bake_all(roles, shared, &mut problems).unwrap_or_default().into_iter();
    problems.into_iter().map(|problems| Checked::new(solved.next(), problems)).collect()
}
