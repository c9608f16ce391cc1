//! How a skinned sole meets the floor while it is known to be down.

use std::ops::RangeInclusive;

use glam::Vec3;

use super::{Actor, least, most};

/// The frames of the sample walk in which each foot is down: three fifths of each cycle of 34.
const STANCES: [(&str, RangeInclusive<usize>); 5] =
    [("left", 0..=20), ("left", 34..=54), ("right", 0..=3), ("right", 17..=37), ("right", 51..=68)];

/// The worst of each over a walk, in metres.
#[derive(Debug)]
pub struct Footwork {
    /// The path that the touching skin makes over the ground in one stance.
    pub slide: f32,
    pub float: f32,
    /// In any frame, down or not.
    pub sink: f32,
}

impl Footwork {
    /// `ground` is how far the ground moves a frame.
    pub fn of_walk(walk: &Actor, ground: Vec3) -> Self {
        let soles = ["leftFoot", "rightFoot"].map(|foot| walk.skin(foot));
        let stances = || STANCES.into_iter().map(|(side, frames)| &soles[usize::from(side == "right")][frames]);
        let lowest = |sole: &Vec<Vec3>| least(sole.iter().map(|point| point.y));
        Self {
            slide: most(stances().map(|stance| slide(stance, ground))),
            float: most(stances().flatten().map(lowest)),
            sink: -least(soles.iter().flatten().map(lowest)),
        }
    }

    #[track_caller]
    pub fn is_within(&self, slide: f32, height: f32) {
        assert!(self.slide <= slide && self.float <= height && self.sink <= height, "{self:?}");
    }
}

/// Adds up, frame by frame, the mean move of the vertices within a millimetre of the lowest.
fn slide(sole: &[Vec<Vec3>], ground: Vec3) -> f32 {
    let step = |pair: &[Vec<Vec3>]| {
        let moves = || pair[0].iter().zip(&pair[1]).map(|(&from, &to)| (from.midpoint(to).y, to - from));
        let lowest = least(moves().map(|(height, _)| height));
        let touching: Vec<Vec3> = moves().filter(|(height, _)| *height < lowest + 1e-3).map(|(_, by)| by).collect();
        (touching.iter().sum::<Vec3>() / touching.len() as f32 - ground).with_y(0.0).length()
    };
    sole.windows(2).map(step).sum()
}
