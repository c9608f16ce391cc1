//! The parts of a body in the T-pose, each a closed surface, and the bones that move them.

use glam::{Quat, Vec2, Vec3};
use rigcast_puppet::{Bone, Proportions, Side, ease};

use crate::loft::{Loft, Section, Surface};
use crate::looks::Paint::{self, Hair, Leather, Shirt, Skin, Sole, Trousers};

pub(crate) struct Part {
    pub surface: Surface,
    /// For each vertex, shares that sum to one.
    pub weights: Vec<Vec<(Bone, f32)>>,
}

pub(crate) fn parts(body: &Proportions) -> Vec<Part> {
    let mut parts = vec![trunk(body), neck(body)];
    parts.extend(head(body));
    for side in Side::BOTH {
        parts.extend([arm(body, side), palm(body, side), leg(body, side)]);
        parts.extend((0..5).map(|digit| finger(body, side, digit)));
        parts.extend(shoe(body, side));
    }
    parts
}

fn part(loft: &Loft, weigh: impl Fn(Vec3) -> Vec<(Bone, f32)>) -> Part {
    let surface = loft.surface();
    Part { weights: surface.positions.iter().map(|&point| weigh(point)).collect(), surface }
}

/// Weights along a run of bones: each next bone takes its share of all that came before.
fn handed_on(first: Bone, next: &[(Bone, f32)]) -> Vec<(Bone, f32)> {
    next.iter().fold(vec![(first, 1.0)], |mut weights, &(bone, share)| {
        weights.iter_mut().for_each(|(_, weight)| *weight *= 1.0 - share);
        weights.push((bone, share));
        weights
    })
}

/// A bone's share of a point, rising over `width` on each side of its joint.
fn past(body: &Proportions, bone: Bone, point: Vec3, width: f32) -> (Bone, f32) {
    let along = (body.tip(bone) - body.joint(bone)).normalize();
    (bone, ease(-width, width, (point - body.joint(bone)).dot(along)))
}

fn section(center: Vec3, first: f32, second: f32, paint: Paint) -> Section {
    Section { center, radii: Vec2::new(first, second), paint }
}

fn trunk(body: &Proportions) -> Part {
    // Level, half width, front, back, share of the belly.
    let profile = [
        (-0.06, 0.135, 0.080, 0.100, 0.05, Trousers),
        (0.05, 0.160, 0.095, 0.115, 0.35, Trousers),
        (0.17, 0.157, 0.098, 0.105, 0.75, Leather),
        (0.23, 0.151, 0.099, 0.096, 0.92, Shirt),
        (0.36, 0.140, 0.098, 0.086, 1.00, Shirt),
        (0.52, 0.147, 0.107, 0.091, 0.66, Shirt),
        (0.68, 0.158, 0.116, 0.101, 0.16, Shirt),
        (0.83, 0.168, 0.098, 0.101, 0.00, Shirt),
        (0.92, 0.156, 0.070, 0.086, 0.00, Shirt),
        (1.00, 0.078, 0.046, 0.068, 0.00, Shirt),
    ];
    let ring = |&(level, width, front, back, belly, paint): &(f32, f32, f32, f32, f32, Paint)| {
        let breadth = body.girth
            + (body.shoulder_width / Proportions::ADULT.shoulder_width - body.girth) * ease(0.5, 0.85, level);
        let (front, back) = (front * body.girth + belly * body.belly, back * body.girth);
        let center = Vec3::new(0.0, body.level(level), (front - back) / 2.0);
        section(center, (front + back) / 2.0, width * breadth + 0.4 * belly * body.belly, paint)
    };
    let (sections, caps) = (profile.iter().map(ring).collect(), [0.1 * body.torso, 0.02 * body.torso]);
    part(&Loft { axes: [Vec3::Z, Vec3::X], sections, detail: [28, 2], squareness: 0.22, caps }, |point| {
        let side = if point.x > 0.0 { Side::Left } else { Side::Right };
        let (level, out) = ((point.y - body.level(0.0)) / body.torso, point.x.abs() / body.shoulder_width);
        let [spine, chest, upper] =
            [Bone::Spine, Bone::Chest, Bone::UpperChest].map(|bone| past(body, bone, point, 0.16 * body.torso));
        let thigh = (Bone::UpperLeg(side), 0.45 * ease(0.1, -0.14, level) * ease(0.0, 0.25, out));
        let shoulder = (Bone::Shoulder(side), 0.85 * ease(0.62, 0.88, level) * ease(0.12, 0.45, out));
        handed_on(Bone::Hips, &[thigh, spine, chest, upper, shoulder])
    })
}

fn neck(body: &Proportions) -> Part {
    let (base, top, radius) = (body.joint(Bone::Neck), body.joint(Bone::Head), 0.048 * body.girth);
    let ring = |(share, girth): (f32, f32)| section(base.lerp(top, share), radius * girth, radius * girth, Skin);
    let sections = [(-0.2, 1.15), (0.45, 1.0), (1.1, 1.0)].map(ring).to_vec();
    part(&Loft { axes: [Vec3::Z, Vec3::X], sections, detail: [12, 2], squareness: 0.0, caps: [0.0; 2] }, |point| {
        handed_on(Bone::UpperChest, &[Bone::Neck, Bone::Head].map(|bone| past(body, bone, point, 0.4 * body.neck)))
    })
}

fn head(body: &Proportions) -> Vec<Part> {
    let (size, joint) = (body.head, body.joint(Bone::Head));
    let at = |x: f32, y: f32, z: f32| joint + Vec3::new(x, y, z) * size;
    let ring = |(y, z, depth, width): (f32, f32, f32, f32)| section(at(0.0, y, z), depth * size, width * size, Skin);
    let sections =
        [(-0.12, 0.15, 0.21, 0.19), (0.04, 0.09, 0.32, 0.28), (0.24, 0.04, 0.385, 0.32), (0.44, 0.03, 0.40, 0.33)];
    let skull = Loft {
        axes: [Vec3::Z, Vec3::X],
        sections: sections.map(ring).to_vec(),
        detail: [20, 2],
        squareness: 0.08,
        caps: [0.09 * size, 0.34 * size],
    };
    let tilt = Quat::from_rotation_x(-0.55);
    let hair = Loft {
        axes: [tilt * Vec3::Z, Vec3::X],
        sections: vec![section(at(0.0, 0.42, -0.005), 0.44 * size, 0.36 * size, Hair)],
        detail: [20, 1],
        squareness: 0.1,
        caps: [0.12 * size, 0.40 * size],
    };
    let blob = |center: Vec3, radii: [f32; 3], paint| Loft::ellipsoid(center, Vec3::from(radii) * size, paint, 8);
    let mut lofts = vec![skull, hair, blob(at(0.0, 0.19, 0.42), [0.05, 0.075, 0.07], Skin)];
    lofts.push(blob(at(0.0, 0.045, 0.40), [0.075, 0.013, 0.02], Hair));
    for x in [-1.0, 1.0] {
        lofts.push(blob(at(0.135 * x, 0.31, 0.385), [0.036, 0.046, 0.025], Leather));
        lofts.push(blob(at(0.14 * x, 0.405, 0.39), [0.065, 0.015, 0.028], Hair));
        lofts.push(blob(at(0.325 * x, 0.23, 0.0), [0.035, 0.10, 0.065], Skin));
    }
    lofts.iter().map(|loft| part(loft, |_| vec![(Bone::Head, 1.0)])).collect()
}

fn arm(body: &Proportions, side: Side) -> Part {
    let [shoulder, elbow, wrist] = [Bone::UpperArm, Bone::LowerArm, Bone::Hand].map(|bone| body.joint(bone(side)));
    let ring = |center: Vec3, radius: f32, paint| section(center, radius * body.girth, radius * body.girth, paint);
    let sections = vec![
        ring(shoulder.with_x(0.45 * shoulder.x) + Vec3::Y * (0.115 * body.torso - 0.056 * body.girth), 0.056, Shirt),
        ring(shoulder.with_x(0.78 * shoulder.x) + Vec3::Y * (0.1 * body.torso - 0.056 * body.girth), 0.056, Shirt),
        ring(shoulder + Vec3::Y * (0.085 * body.torso - 0.053 * body.girth), 0.053, Shirt),
        ring(shoulder.lerp(elbow, 0.25), 0.049, Shirt),
        ring(shoulder.lerp(elbow, 0.52), 0.047, Shirt),
        ring(shoulder.lerp(elbow, 0.55), 0.042, Skin),
        ring(shoulder.lerp(elbow, 0.82), 0.039, Skin),
        ring(elbow, 0.036, Skin),
        ring(elbow.lerp(wrist, 0.22), 0.039, Skin),
        ring(elbow.lerp(wrist, 0.62), 0.030, Skin),
        section(elbow.lerp(wrist, 0.97), 0.10 * body.hand, 0.14 * body.hand, Skin),
    ];
    let caps = [0.02 * body.girth, 0.1 * body.hand];
    part(&Loft { axes: [Vec3::Y, Vec3::Z], sections, detail: [14, 2], squareness: 0.0, caps }, |point| {
        let (upper, share) =
            past(body, Bone::UpperArm(side), point + side.of(0.012 * body.girth, 0.0, 0.0), 0.055 * body.girth);
        let lower = past(body, Bone::LowerArm(side), point, 0.04 * body.girth);
        handed_on(Bone::Shoulder(side), &[(upper, share), lower, past(body, Bone::Hand(side), point, 0.12 * body.hand)])
    })
}

fn palm(body: &Proportions, side: Side) -> Part {
    let (size, wrist) = (body.hand, body.joint(Bone::Hand(side)));
    let thick = -body.palm(side).y / size;
    let ring = |(along, thickness, width): (f32, f32, f32)| {
        section(wrist + side.of(along * size, 0.0, 0.0), thickness * size, width * size, Skin)
    };
    let sections =
        [(0.02, thick, 0.135), (0.17, thick, 0.195), (0.32, thick, 0.215), (0.48, 0.066, 0.218)].map(ring).to_vec();
    let loft = Loft { axes: [Vec3::Y, Vec3::Z], sections, detail: [16, 1], squareness: 0.45, caps: [0.07 * size; 2] };
    part(&loft, |point| handed_on(Bone::LowerArm(side), &[past(body, Bone::Hand(side), point, 0.12 * size)]))
}

fn finger(body: &Proportions, side: Side, digit: usize) -> Part {
    let links = [0, 1, 2].map(|link| Bone::Finger(side, digit, link));
    let along = (body.tip(links[0]) - body.joint(links[0])).normalize();
    let radius = [0.060, 0.051, 0.052, 0.050, 0.045][digit] * body.hand;
    let base = if digit == 0 { 1.38 } else { 1.1 };
    let ends = [
        (body.joint(links[0]), base),
        (body.joint(links[1]), 1.03),
        (body.joint(links[2]), 0.95),
        (body.tip(links[2]) - along * radius, 0.88),
    ];
    let sections = ends.map(|(center, girth)| section(center, radius * girth, radius * girth, Skin)).to_vec();
    let loft =
        Loft { axes: [Vec3::Y, along.cross(Vec3::Y)], sections, detail: [8, 2], squareness: 0.0, caps: [radius; 2] };
    part(&loft, |point| handed_on(Bone::Hand(side), &links.map(|link| past(body, link, point, radius))))
}

fn leg(body: &Proportions, side: Side) -> Part {
    let [hip, knee, ankle] = [Bone::UpperLeg, Bone::LowerLeg, Bone::Foot].map(|bone| body.joint(bone(side)));
    let ring = |center: Vec3, ahead: f32, depth: f32, width: f32, paint| {
        section(center + Vec3::Z * ahead * body.girth, depth * body.girth, width * body.girth, paint)
    };
    let sections = vec![
        ring(hip, -0.006, 0.090, 0.076, Trousers),
        ring(hip.lerp(knee, 0.22), 0.0, 0.088, 0.078, Trousers),
        ring(hip.lerp(knee, 0.55), 0.004, 0.074, 0.068, Trousers),
        ring(hip.lerp(knee, 0.86), 0.004, 0.058, 0.055, Trousers),
        ring(knee, 0.003, 0.055, 0.052, Trousers),
        ring(knee.lerp(ankle, 0.14), -0.003, 0.054, 0.051, Trousers),
        ring(knee.lerp(ankle, 0.36), -0.008, 0.057, 0.052, Trousers),
        ring(knee.lerp(ankle, 0.80), -0.002, 0.041, 0.039, Trousers),
        section(knee.lerp(ankle, 0.83), 0.125 * body.foot, 0.115 * body.foot, Sole),
        section(ankle, 0.125 * body.foot, 0.11 * body.foot, Sole),
    ];
    let caps = [0.085 * body.girth, 0.1 * body.foot];
    part(&Loft { axes: [Vec3::Z, Vec3::X], sections, detail: [16, 2], squareness: 0.0, caps }, |point| {
        let thigh = (Bone::UpperLeg(side), ease(0.08 * body.girth, -0.06 * body.girth, point.y - hip.y));
        let foot = (Bone::Foot(side), ease(0.15 * body.foot, -0.05 * body.foot, point.y - ankle.y));
        handed_on(Bone::Hips, &[thigh, past(body, Bone::LowerLeg(side), point, 0.055 * body.girth), foot])
    })
}

/// An upper, on a sole that lies flat on the floor from heel to tip.
fn shoe(body: &Proportions, side: Side) -> [Part; 2] {
    const SOLE: f32 = 0.065;
    let (size, heel) = (body.foot, body.joint(Bone::Foot(side)) + body.heel());
    let at = |along: f32, up: f32| heel + Vec3::new(0.0, up, along) * size;
    let weigh = |point: Vec3| handed_on(Bone::Foot(side), &[past(body, Bone::Toes(side), point, 0.05 * size)]);
    let outline = [
        (0.0, 0.06),
        (0.04, 0.112),
        (0.16, 0.142),
        (0.42, 0.15),
        (0.66, 0.182),
        (0.8, 0.178),
        (0.94, 0.13),
        (1.0, 0.06),
    ];
    let slab = |(along, width): (f32, f32)| section(at(along, SOLE / 2.0), width * size, SOLE / 2.0 * size, Sole);
    let sole = Loft {
        axes: [Vec3::X, Vec3::Y],
        sections: outline.map(slab).to_vec(),
        detail: [8, 2],
        squareness: 1.0,
        caps: [0.0; 2],
    };
    let lasts = [(0.13, 0.13, 0.33), (0.27, 0.14, 0.36), (0.45, 0.145, 0.30), (0.66, 0.172, 0.205), (0.84, 0.16, 0.17)];
    let ring = |(along, width, top): (f32, f32, f32)| {
        section(at(along, (top + 0.02) / 2.0), width * size, (top - 0.02) / 2.0 * size, Leather)
    };
    let upper = Loft {
        axes: [Vec3::X, Vec3::Y],
        sections: lasts.map(ring).to_vec(),
        detail: [16, 2],
        squareness: 0.4,
        caps: [0.12 * size, 0.15 * size],
    };
    [part(&sole, weigh), part(&upper, weigh)]
}
