//! A record of a motion, small enough to commit, from which a later motion's distance can be told.
//!
//! A hash could not tell a distance, and would differ between processors. The distance given is never more than the
//! true one, so a motion within a tolerance is never called changed.

mod polyline;
mod summary;
mod trace;

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD as BASE64;
use glam::Vec3;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use rigcast_anim::{Clip, Curve, CurveTarget};
use rigcast_rig::Character;
use serde::{Deserialize, Serialize};

use self::summary::{Summary, SummaryBuilder};
use self::trace::{CURVE_RANGE_MM, Trace, TraceBuilder};
use crate::Sampling;
use crate::body::model_world;

/// A joint is watched this far off its origin, in legs, where skin would be: so its turns show.
pub(crate) const SKIN_OFFSET: f32 = 0.06;
/// Starts the text of a trace. That of a summary is plain Base64, which has no colon.
const TRACE_MARK: &str = "2:";
/// Far more than the longest clip's trace unpacks to.
const MAX_TRACE_BYTES: usize = 1 << 30;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Packed, since a review holds one for every clip.
    trace: Vec<u8>,
    summary: Summary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Channel {
    /// The first three are relative to the joint's parent.
    Rotation,
    Translation,
    Scale,
    /// In model space.
    Position,
    Curve,
}

/// How a motion differs from the one of a stored fingerprint.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// By this much at the least, which may be nothing; and where known, in which joint or curve and on which frame.
    Moved {
        millimetres: f32,
        place: Option<(Channel, String, usize)>,
    },
    /// The first joint or curve that has gone, and the first that has come.
    Names {
        what: &'static str,
        gone: Option<String>,
        new: Option<String>,
    },
    Skeleton,
    Length,
    Unreadable,
}

/// The point at which a joint's motion is watched.
pub(crate) fn skin_point(joint: &glam::Affine3A, index: usize, leg: f32) -> Vec3 {
    let off = [Vec3::new(1.0, 1.0, -1.0), Vec3::new(1.0, -1.0, 1.0), Vec3::new(-1.0, 1.0, 1.0), Vec3::ONE][index % 4];
    Vec3::from(joint.translation) + joint.transform_vector3(off).normalize_or_zero() * SKIN_OFFSET * leg
}

/// Curves of different kinds may share a name.
pub(crate) fn curve_label(curve: &Curve) -> String {
    match curve.target {
        CurveTarget::Morph => curve.name.clone(),
        CurveTarget::Expression => format!("{} (expression)", curve.name),
        CurveTarget::Custom => format!("{} (custom)", curve.name),
    }
}

impl Fingerprint {
    pub fn of(character: &Character, clip: &Clip, Sampling { fps, frames }: Sampling) -> Self {
        let (mut trace, mut summary) =
            (TraceBuilder::new(character, clip, frames), SummaryBuilder::new(character, frames));
        for frame in 0..frames {
            let locals = clip.pose_at(character.skeleton(), frame as f64 / clip.fps);
            let world = model_world(character, &locals);
            trace.push(frame as f64 / fps, &locals, &world);
            summary.push(frame, &world);
        }
        let trace = compress_to_vec(&postcard::to_stdvec(&trace.finish()).unwrap_or_default(), 6);
        Self { trace, summary: summary.finish() }
    }

    pub fn to_text(&self) -> String {
        format!("{TRACE_MARK}{}", BASE64.encode(&self.trace))
    }

    /// Whether a stored fingerprint is of the earlier kind, which can miss a brief change, a curve and a name.
    pub fn is_summary(text: &str) -> bool {
        !text.starts_with(TRACE_MARK)
    }

    pub fn change_since(&self, stored: &str) -> Change {
        let unpack = |packed: &[u8]| -> Option<Trace> {
            postcard::from_bytes(&decompress_to_vec_with_limit(packed, MAX_TRACE_BYTES).ok()?).ok()
        };
        let change = BASE64.decode(stored.strip_prefix(TRACE_MARK).unwrap_or(stored)).ok().and_then(|bytes| {
            if Self::is_summary(stored) {
                let distance = self.summary.distance(&postcard::from_bytes(&bytes).ok()?);
                Some(distance.map_or(Change::Skeleton, |millimetres| Change::Moved { millimetres, place: None }))
            } else if bytes == self.trace {
                Some(Change::Moved { millimetres: 0.0, place: None })
            } else {
                Some(unpack(&self.trace)?.change_since(&unpack(&bytes)?))
            }
        });
        change.unwrap_or(Change::Unreadable)
    }
}

impl Change {
    fn of_names(what: &'static str, then: Vec<String>, now: Vec<String>) -> Option<Self> {
        let [then, now] = [then, now].map(std::collections::BTreeSet::from_iter);
        let (gone, new) = (then.difference(&now).next().cloned(), now.difference(&then).next().cloned());
        (then != now).then_some(Self::Names { what, gone, new })
    }

    pub fn exceeds(&self, tolerance_mm: f32) -> bool {
        !matches!(self, Self::Moved { millimetres, .. } if *millimetres <= tolerance_mm)
    }
}

/// Reads on from a clip's name.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Moved { millimetres, place: Some((Channel::Curve, name, frame)) } => {
                let share = millimetres / CURVE_RANGE_MM * 100.0;
                write!(f, "has changed its curve {name} by {share:.0}% or more (at frame {frame})")
            }
            Self::Moved { millimetres, place } => {
                write!(f, "has moved by {millimetres:.0} mm or more")?;
                place.iter().try_for_each(|(_, joint, frame)| write!(f, " ({joint}, at frame {frame})"))
            }
            Self::Names { what, gone, new } => {
                let parts = [("lost", gone), ("gained", new)];
                let parts =
                    parts.iter().filter_map(|(verb, name)| Some(format!("{verb} the {what} {}", name.as_ref()?)));
                write!(f, "has {}", parts.collect::<Vec<_>>().join(" and "))
            }
            Self::Skeleton => f.write_str("has had its skeleton changed"),
            Self::Length => f.write_str("has changed its length"),
            Self::Unreadable => f.write_str("has had its fingerprint damaged"),
        }
    }
}
