//! Distances between a skinned body, itself, other bodies and the ground.
//!
//! A [`Body`] is a tree of segments. Each has probes, which are points on its skin, and may have a collider, which
//! says how far any point is from its skin. A [`PosedBody`] measures the probes of one against the colliders of others.
//! Nothing here knows of rigs or their documents.
//!
//! Internal to rigcast: no API is promised.

mod body;
mod capsule;
mod collider;
mod ellipsoid;
mod posed;
mod probe;
mod radial;
mod segment_set;
mod terrain;

pub use body::{Body, Segment};
pub use collider::Collider;
pub use ellipsoid::Ellipsoid;
pub use posed::{Gap, Gaps, Obstacle, PosedBody};
pub use probe::{Probe, extreme_points, sphere_directions, spread_points};
pub use radial::{End, RadialAxis, RadialMap};
pub use segment_set::SegmentSet;
pub use terrain::{Surface, Terrain};

use rigcast_math::simd::{LANES, SimdFloat, SimdVec3};

/// Probes are measured a block at a time, one in each lane.
type Points = SimdVec3<LANES>;
type Floats = SimdFloat<LANES>;
