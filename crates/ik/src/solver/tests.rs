use std::sync::Arc;

use glam::{Quat, vec3};
use rigcast_collide::{Collider, Ellipsoid, Obstacle, Probe, Segment, sphere_directions};

use super::*;
use crate::constraint::{Point, Term};

const TRUNK: usize = 0;
const ELBOWS: [usize; 2] = [2, 5];
const HANDS: [usize; 2] = [3, 6];
const CHEST: Vec3 = vec3(0.0, 1.0, 0.0);
const CHEST_RADIUS: f32 = 0.25;

/// A round trunk, and two arms that reach forward and in.
fn figure() -> (Solver, Problem) {
    let ball = Ellipsoid { center: CHEST, axes: Quat::IDENTITY, radii: Vec3::splat(CHEST_RADIUS) };
    let mut segments = vec![Segment { pivot: CHEST, collider: Some(Collider::Ellipsoid(ball)), ..Segment::default() }];
    let mut freedoms = vec![Freedom::Free];
    for side in [1.0, -1.0] {
        let pivots = [vec3(0.3, 1.2, 0.0), vec3(0.35, 1.0, 0.2), vec3(0.15, 1.05, 0.35)];
        for (place, pivot) in pivots.map(|pivot| pivot * vec3(side, 1.0, 1.0)).into_iter().enumerate() {
            let joint = segments.len();
            let probes = sphere_directions(8).map(|direction| Probe::rigid(pivot + direction * 0.05, joint)).collect();
            let parent = Some(if place == 0 { TRUNK } else { joint - 1 });
            segments.push(Segment { joint, parent, pivot, probes, ..Segment::default() });
            freedoms.push(if place == 1 { Freedom::Hinge } else { Freedom::Ball });
        }
    }
    let body = Arc::new(Body::new(segments));
    let joint =
        |freedom| Joint { freedom, stiffness: if freedom == Freedom::Free { 6.0 } else { 1.0 }, steadiness: 0.0 };
    let solver = Solver::new(&body, freedoms.into_iter().map(joint).collect(), 1.7, 8);
    let frame = JointFrame { axes: Quat::from_rotation_z(0.7), axis: vec3(0.6, 0.8, 0.0), ..JointFrame::default() };
    let mut posed = PosedBody::new(body.clone());
    posed.set_pose(|_| (Quat::IDENTITY, Vec3::ZERO, Vec3::ZERO));
    (solver, Problem { body: posed, frames: vec![frame; body.segments().len()], constraints: Vec::new() })
}

fn wrist(problem: &Problem, side: usize) -> Point {
    Point { segment: HANDS[side], position: problem.body.pivot(HANDS[side]) }
}

fn reach(problem: &Problem, to: Vec3, priority: Priority) -> Constraint {
    let term = Term::Position { point: wrist(problem, 0), from: None, offset: to, free_axis: Vec3::ZERO };
    let help = Help { body: SegmentSet::of(TRUNK), share: 0.0, from_other: false };
    Constraint { help, ..Constraint::new(term, priority, 0) }
}

fn solved(solver: &mut Solver, problem: &mut Problem) -> Vec<Vec3> {
    let mut correction = vec![Vec3::ZERO; solver.correction_len()];
    solver.solve_afresh(problem, &mut correction, 90);
    correction
}

fn left_wrist(problem: &Problem) -> Vec3 {
    problem.body.move_of(HANDS[0]).transform_point3(problem.body.pivot(HANDS[0]))
}

#[test]
fn every_jacobian_agrees_with_finite_differences() {
    const NUDGE: f32 = 1e-3;
    let (mut solver, mut problem) = figure();
    let (segments, trunk) = (SegmentSet::of(HANDS[0]), Obstacle::Segments(SegmentSet::of(TRUNK)));
    let [point, other] = [0, 1].map(|side| wrist(&problem, side));
    let terms = [
        Term::Clearance { segments, obstacle: Obstacle::Ground, min: 2.0 },
        Term::Clearance { segments, obstacle: trunk, min: 0.6 },
        Term::NoDeeper { segments, slack: -2.0 },
        Term::Touch { segments, obstacle: trunk, max: 0.0 },
        Term::Apart { segments: HANDS, axis: Vec3::X, min: 1.0 },
        Term::Meet { segments: HANDS, max: 0.0 },
        Term::Position { point, from: None, offset: Vec3::ONE, free_axis: Vec3::Y },
        Term::Position { point, from: Some(other), offset: Vec3::Z, free_axis: Vec3::ZERO },
        Term::OnLine { point, through: other, direction: Vec3::Z },
        Term::Orientation { segment: HANDS[0], lever: 0.5 },
    ];
    for (seed, term) in terms.into_iter().enumerate() {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let mut correction: Vec<Vec3> = (0..solver.correction_len())
            .map(|_| (vec3(random.f32(), random.f32(), random.f32()) - 0.5) * 0.4)
            .collect();
        solver.solve(&mut problem, None, &mut correction, 0);
        let rows_at = |solver: &Solver, problem: &mut Problem, correction: &[Vec3]| {
            let mut rows = Vec::with_capacity(8);
            solver.move_body(problem, correction);
            term.linearise(&mut problem.body, [1e-3, 0.0], &mut rows);
            rows
        };
        let rows = rows_at(&solver, &mut problem, &correction);
        solver.find_twists(&problem, &correction);
        assert!(!rows.is_empty(), "{term:?}");
        for (index, row) in rows.iter().enumerate() {
            let mut analytic = vec![0.0; solver.twists.len()];
            let visit = |unknown: usize, derivative| analytic[unknown] += derivative;
            Solver::derivatives((&solver.unknowns, &solver.twists), problem.body.body(), row, &Help::ALL, visit);
            assert!(analytic.iter().any(|derivative| derivative.abs() > 0.02), "{term:?}");
            let frame = problem.frames[0];
            for (unknown, (vector, direction)) in (0..solver.joints.len()).flat_map(|at| solver.directions(at, &frame))
            {
                let [ahead, behind] = [NUDGE, -NUDGE].map(|nudge| {
                    let mut nudged = correction.clone();
                    nudged[vector] += direction * nudge;
                    rows_at(&solver, &mut problem, &nudged)[index].error
                });
                let (numeric, analytic) = ((ahead - behind) / (2.0 * NUDGE), analytic[unknown]);
                assert!((numeric - analytic).abs() < 0.01, "{term:?}, unknown {unknown}: {analytic}, not {numeric}");
            }
        }
    }
}

#[test]
fn a_pose_that_meets_everything_is_not_touched() {
    let (mut solver, mut problem) = figure();
    let term = Term::Clearance { segments: HANDS.into_iter().collect(), obstacle: Obstacle::Ground, min: 0.0 };
    problem.constraints.push(Constraint::new(term, Priority::Ground, 0));
    assert!(solved(&mut solver, &mut problem).iter().all(|vector| *vector == Vec3::ZERO));
}

#[test]
fn only_the_joints_that_can_help_move() {
    let ((mut solver, mut problem), goal) = (figure(), vec3(0.3, 1.2, 0.38));
    problem.constraints.push(reach(&problem, goal, Priority::User));
    let correction = solved(&mut solver, &mut problem);
    assert!(left_wrist(&problem).distance(goal) < 1e-3);
    assert!([TRUNK, ELBOWS[1], HANDS[1]].iter().all(|&segment| correction[segment] == Vec3::ZERO));
    assert!(solver.misses(&mut problem, &correction, 0.005).is_empty());
}

#[test]
fn the_lower_priority_gives_way_and_is_told_to_which() {
    let inside = CHEST + vec3(0.1, 0.05, 0.12);
    for (priority, wins) in [(Priority::User, true), (Priority::Contact, false)] {
        let (mut solver, mut problem) = figure();
        let (segments, obstacle) = (SegmentSet::of(HANDS[0]), Obstacle::Segments(SegmentSet::of(TRUNK)));
        let clear = Constraint::new(Term::Clearance { segments, obstacle, min: 0.0 }, Priority::Separation, 1);
        problem.constraints.extend([reach(&problem, inside, priority), clear]);
        let correction = solved(&mut solver, &mut problem);
        let wrist = left_wrist(&problem);
        assert!(if wins { wrist.distance(inside) < 0.005 } else { wrist.distance(CHEST) > CHEST_RADIUS }, "{wrist}");

        let misses = solver.misses(&mut problem, &correction, 0.03);
        let [Miss { constraint, gave_way_to: GaveWayTo::Constraint(winner), .. }] = misses[..] else {
            panic!("{misses:?}")
        };
        assert_eq!((constraint.tag, winner.tag), (usize::from(wins), usize::from(!wins)));
    }
}

#[test]
fn joints_stay_within_their_bounds() {
    let (mut solver, mut problem) = figure();
    (problem.frames[1].max_length, problem.frames[ELBOWS[0]].range) = (0.1, [-0.05, 0.05]);
    problem.constraints.push(reach(&problem, vec3(0.6, 1.5, 0.0), Priority::User));
    let correction = solved(&mut solver, &mut problem);
    assert!((0.09..0.1001).contains(&correction[1].length()) && correction[ELBOWS[0]].length() < 0.0501);
    let misses = solver.misses(&mut problem, &correction, 0.03);
    assert!(matches!(misses[..], [Miss { gave_way_to: GaveWayTo::Joints, .. }]), "{misses:?}");
}
