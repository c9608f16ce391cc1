//! Skeletons, clips and meshes, with sampling, forward kinematics and skinning. No I/O.
//!
//! Everything here is in a file's own axes and unit; [`Space`] converts to rigcast's.
//!
//! Internal to rigcast: no API is promised.

mod angle;
mod clip;
mod gaps;
mod material;
mod mesh;
mod reduce;
mod scene;
mod skeleton;
mod space;
mod track;
mod transform;

pub use angle::sin_cos;
pub use clip::{Clip, Curve, CurveTarget, JointTracks, MAX_FPS, Timeline};
pub use gaps::long_gaps;
pub use material::{AlphaMode, MapKind, Material, Texture, TextureMap};
pub use mesh::{Mesh, MorphTarget, SkinBinding};
pub use scene::{Hints, Scene};
pub use skeleton::{Joint, JointKind, Skeleton};
pub use space::{Axis, Space};
pub use track::{Cursor, Interpolation, Keyable, Track};
pub use transform::Transform;
