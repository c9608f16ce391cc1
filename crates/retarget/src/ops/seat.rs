//! Puts a body that sits on a seat of a given height. No stack names it: a plan gains it where a clip has a `seat`.

use std::ops::Range;

use glam::Vec3;
use rigcast_collide::Obstacle;
use rigcast_math::geometry::{centroid, horizontal};
use rigcast_math::signal::{bridge_gaps, quantile, smoothstep};
use rigcast_math::simd::{LANES, SimdFloat};
use rigcast_rig::{Document, DocumentPath, FrameId, Problem, SeatSpec, SegmentKind};

use super::displace::DisplaceOp;
use crate::analysis::Analysis;
use crate::frame::Frame;
use crate::markers::{Marker, MarkerMount};
use crate::op::{ClipContext, Controls, Op};
use crate::pair::RigPair;
use crate::whole_body::BodyFrame;

/// The heights of the source's hips above their seat, in leg lengths, between which the target comes onto its own.
const APPROACH: [f32; 2] = [0.3, 0.02];
/// In body heights, how far from under the hips a body bears on its seat.
const BEARING_RADIUS: f32 = 0.085;
/// Leg lengths that the hips rise before the feet leave the floor. Past that, the thighs would go through the seat.
const SLACK: f32 = 0.05;

pub struct SeatOp {
    displace: DisplaceOp,
    spans: Vec<Range<usize>>,
    /// In model space.
    height: f32,
    /// Where on the floor the hips are to be, if anywhere.
    place: Option<Vec3>,
}

impl SeatOp {
    /// `None` where the clip does not sit.
    pub fn bind(pair: &RigPair, analysis: &Analysis, spec: &SeatSpec, problems: &mut Vec<Problem>) -> Option<Self> {
        let (key, frames) = (DocumentPath::root(Document::Clip).at("seat"), analysis.motion.frames);
        let marker = spec.marker.as_ref().map(|name| Marker::find(pair, analysis, name, &key.at("marker"), problems));
        let marker = marker.map_or(Some(None), |marker| marker.map(Some))?;
        if marker.is_some_and(|marker| !matches!(marker.mount, MarkerMount::World)) {
            problems.push(key.at("marker").error("a seat's marker stays in one place, and so names no joint"));
        }
        let given = analysis.range(spec.frames, spec.seconds).map(|[first, last]| {
            let [first, end] = [first, last + 1.0].map(|frame| (frame.round().max(0.0) as usize).min(frames));
            first..end
        });
        let mut spans = given.map_or_else(|| analysis.seats(), |span| vec![span]);
        spans.retain(|span| !span.is_empty());
        if spans.is_empty() {
            let message =
                format!("\"{}\" has no sitting pose that could be detected; give the seat's `frames`", analysis.name);
            problems.push(key.note(message));
            return None;
        }
        let height = marker.map_or(pair.target_floor + spec.height.unwrap_or(0.0), |marker| marker.position.y);
        Some(Self {
            displace: DisplaceOp::new(pair),
            spans,
            height,
            place: marker.map(|marker| horizontal(marker.position)),
        })
    }

    /// By frame, from 0 where it stands to 1 where it sits.
    fn weights(&self, context: &ClipContext) -> Vec<f32> {
        let (source, frames) = (&context.pair.source, context.frames());
        let hips = context.analysis.motion.path(source.rig.pelvis, Vec3::ZERO);
        let mut weights = vec![0.0_f32; frames];
        for span in &self.spans {
            weights[span.clone()].fill(1.0);
            let mut spread = |seated: usize, onward: &mut dyn Iterator<Item = usize>| {
                let mut weight = 1.0_f32;
                for frame in onward {
                    let away = hips[frame].distance(hips[seated]) / source.leg_length;
                    weight = weight.min(smoothstep(away, APPROACH[0], APPROACH[1]));
                    if weight == 0.0 {
                        break;
                    }
                    weights[frame] = weights[frame].max(weight);
                }
            };
            spread(span.start, &mut (0..span.start).rev());
            spread(span.end - 1, &mut (span.end..frames));
        }
        weights
    }
}

/// By frame, the middle of the hips at the height of the lowest skin under them.
fn bearing_points(context: &ClipContext) -> Vec<Vec3> {
    let (pair, target) = (context.pair, &context.pair.target);
    let (segmented, mut frame) = (target.segmented(), BodyFrame::new(pair, 0));
    let is_thigh = |chain| target.legs.contains(&chain);
    let seat = segmented.select(|role| {
        role.kind == SegmentKind::Trunk || role.kind == SegmentKind::Upper && role.chain.is_some_and(is_thigh)
    });
    context.map_frames(|_, view| {
        frame.set_poses(pair, [view.source.joints(), view.state.pose.joints()], view.lane);
        let (hips, origin) = (centroid(target.hips.map(|joint| view.position(joint))), frame.origin);
        let blocks = frame.target().gaps(seat, Obstacle::Ground, hips.y - origin.y);
        let points = blocks.iter().flat_map(|block| (0..LANES).map(|lane| block.points.lane(lane) + origin));
        let under = points.filter(|point| horizontal(point - hips).length() < BEARING_RADIUS * segmented.height);
        hips.with_y(under.map(|point| point.y).reduce(f32::min).unwrap_or(hips.y - 0.1 * target.leg_length))
    })
}

impl Op for SeatOp {
    type LiveState = ();

    fn control_channels(&self) -> usize {
        self.displace.control_channels()
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        let (target, bearing) = (&context.pair.target, bearing_points(context));
        let mut known = vec![None; bearing.len()];
        for span in &self.spans {
            let lowest = quantile(bearing[span.clone()].iter().map(|point| point.y), 0.5).unwrap_or(self.height);
            known[span.clone()].fill(Some(self.height - lowest));
        }
        let seated = horizontal(centroid(bearing[self.spans[0].clone()].iter().copied()));
        let shift = self.place.map_or(Vec3::ZERO, |place| place - seated);
        let mut controls = context.empty_controls(self.control_channels());
        let rises = bridge_gaps(&known, |fraction| fraction).into_iter().zip(self.weights(context));
        for (frame, (rise, weight)) in rises.enumerate() {
            let (controls, lift) =
                (controls.frame_mut(FrameId::new(frame)), (rise - SLACK * target.leg_length).max(0.0));
            DisplaceOp::move_pelvis(controls, shift + Vec3::Y * rise * weight, Vec3::ZERO);
            for (place, _) in
                self.displace.limbs.iter().enumerate().filter(|(_, (chain, _))| target.legs.contains(chain))
            {
                DisplaceOp::move_end(controls, place, shift + Vec3::Y * lift * weight, Vec3::ZERO, 1.0);
            }
        }
        controls.seats = self.spans.iter().map(|span| (span.clone(), self.height)).collect();
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        self.displace.apply(frame, controls);
    }
}
