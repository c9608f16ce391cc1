//! Format 1 of the set-up file. Games keep these files, so the types here only ever gain fields that may be absent.
//!
//! The rig, map and stack are stored as their documents are, which have the same promise.

use glam::{Quat, Vec3, Vec4};
use rigcast_anim::{Joint, JointKind, Skeleton, Transform};
use rigcast_collide::{End, Probe, RadialAxis, RadialMap};
use rigcast_rig::{
    Character, JointId, LimbSkin, MapSpec, ModelPose, Problem, Region, Rig, RigSpec, SegmentSkin, Shape, Side,
    SkinnedPoint, Surface, is_in_range,
};
use serde::{Deserialize, Serialize};

use crate::stack::StackSpec;

pub const FORMAT: u32 = 1;

/// The documents and what was measured on the assets, so that a later release can bind them in its own way.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub format: u32,
    pub source: StoredCharacter,
    pub target: StoredCharacter,
    /// How the source stands, where its rest pose does not say.
    pub calibration: Option<StoredCalibration>,
    pub map: MapSpec,
    pub stack: StackSpec,
}

#[derive(Serialize, Deserialize)]
pub struct StoredCharacter {
    rig: RigSpec,
    skeleton: Vec<StoredJoint>,
    /// The rest pose that the rig chose, which may be the skin's bind pose.
    rest: Vec<StoredTransform>,
    surface: StoredSurface,
}

#[derive(Serialize, Deserialize)]
struct StoredJoint {
    name: String,
    parent: Option<usize>,
    rest: StoredTransform,
    kind: StoredJointKind,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum StoredJointKind {
    Bone,
    EndSite,
    Other,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct StoredTransform {
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
}

#[derive(Serialize, Deserialize)]
struct StoredSurface {
    limbs: Vec<Option<StoredLimbSkin>>,
    /// Where these are absent, the shapes stand in for the skin.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    segments: Vec<StoredSegment>,
    shapes: Vec<StoredShape>,
    measured: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredSegment {
    joint: usize,
    held: bool,
    probes: Vec<StoredProbe>,
    base_probes: Vec<StoredProbe>,
    collider: Option<StoredRadialMap>,
}

/// Up to four joints, each with a point at rest times its weight, and that weight.
type StoredProbe = Vec<(u32, Vec4)>;

#[derive(Serialize, Deserialize)]
struct StoredRadialMap {
    start: Vec3,
    axes: Quat,
    length: f32,
    /// Whether each end is a cut through the trunk.
    cuts: [bool; 2],
    radii: Vec<f32>,
}

impl StoredSegment {
    fn of(skin: &SegmentSkin) -> Self {
        let probe = |probe: &Probe| probe.influences.into_iter().filter(|(_, weighted)| weighted.w != 0.0).collect();
        let collider = |map: &RadialMap| {
            let RadialAxis { start, axes, length, ends } = map.axis();
            StoredRadialMap { start, axes, length, cuts: ends.map(|end| end == End::Cut), radii: map.radii() }
        };
        Self {
            joint: skin.joint.index(),
            held: skin.is_held,
            probes: skin.probes.iter().map(probe).collect(),
            base_probes: skin.base_probes.iter().map(probe).collect(),
            collider: skin.collider.as_ref().map(collider),
        }
    }

    /// `None` if it is damaged.
    fn on(&self, skeleton: &Skeleton) -> Option<SegmentSkin> {
        let probe = |stored: &StoredProbe| {
            let fits =
                |(joint, weighted): &(u32, Vec4)| (*joint as usize) < skeleton.len() && is_in_range(weighted.as_ref());
            let influences = std::array::from_fn(|place| stored.get(place).copied().unwrap_or_default());
            (stored.len() <= influences.len() && stored.iter().all(fits)).then_some(Probe { influences })
        };
        let collider = match &self.collider {
            Some(StoredRadialMap { start, axes, length, cuts, radii }) => {
                // A cap is in the radii, whatever it was for.
                let ends = cuts.map(|is_cut| if is_cut { End::Cut } else { End::Closed });
                Some(RadialMap::from_radii(RadialAxis { start: *start, axes: *axes, length: *length, ends }, radii)?)
            }
            None => None,
        };
        Some(SegmentSkin {
            joint: JointId::new(self.joint),
            is_held: self.held,
            probes: self.probes.iter().map(probe).collect::<Option<_>>()?,
            base_probes: self.base_probes.iter().map(probe).collect::<Option<_>>()?,
            collider,
        })
    }
}

#[derive(Serialize, Deserialize)]
struct StoredLimbSkin {
    sole: Vec<StoredPoint>,
    radii: [f32; 4],
    palm: Vec3,
    measured: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredPoint {
    #[serde(rename = "at")]
    position: Vec3,
    weights: [(usize, f32); 4],
}

#[derive(Serialize, Deserialize)]
struct StoredShape {
    joint: usize,
    region: StoredRegion,
    center: Vec3,
    axes: Quat,
    radii: Vec3,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum StoredRegion {
    Torso,
    Head,
    Thigh(StoredSide),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum StoredSide {
    Left,
    Right,
}

#[derive(Serialize, Deserialize)]
pub struct StoredCalibration {
    pub standing: StoredPose,
    pub t_pose: StoredPose,
    pub floor: f32,
}

/// In model space, by joint, with the world last.
#[derive(Serialize, Deserialize)]
pub struct StoredPose {
    #[serde(rename = "turn")]
    rotations: Vec<Quat>,
    #[serde(rename = "at")]
    positions: Vec<Vec3>,
}

impl From<&ModelPose> for StoredPose {
    fn from(pose: &ModelPose) -> Self {
        Self { rotations: pose.rotation.raw.clone(), positions: pose.position.raw.clone() }
    }
}

impl StoredPose {
    /// `None` unless it has one entry for each joint of the rig.
    pub fn on(&self, rig: &Rig) -> Option<ModelPose> {
        let fits = [self.rotations.len(), self.positions.len()] == [rig.tree.rest.len(); 2];
        fits.then(|| ModelPose { rotation: self.rotations.clone().into(), position: self.positions.clone().into() })
    }
}

impl From<Transform> for StoredTransform {
    fn from(Transform { translation, rotation, scale }: Transform) -> Self {
        Self { translation, rotation, scale }
    }
}

impl From<StoredTransform> for Transform {
    fn from(StoredTransform { translation, rotation, scale }: StoredTransform) -> Self {
        Self { translation, rotation, scale }
    }
}

impl StoredCharacter {
    pub fn of(character: &Character) -> Self {
        let joint = |joint: &Joint| StoredJoint {
            name: joint.name.clone(),
            parent: joint.parent,
            rest: joint.rest.into(),
            kind: match joint.kind {
                JointKind::Bone => StoredJointKind::Bone,
                JointKind::EndSite => StoredJointKind::EndSite,
                JointKind::Other => StoredJointKind::Other,
            },
        };
        Self {
            rig: character.spec().clone(),
            skeleton: character.skeleton().joints().iter().map(joint).collect(),
            rest: character.rig.tree.file_rest_pose().iter().map(|&local| local.into()).collect(),
            surface: StoredSurface::of(&character.measured),
        }
    }

    /// `None` where its parts do not fit together.
    pub fn bind(&self, problems: &mut Vec<Problem>) -> Option<Character> {
        let mut skeleton = Skeleton::default();
        for StoredJoint { name, parent, rest, kind } in &self.skeleton {
            parent.is_none_or(|parent| parent < skeleton.len()).then_some(())?;
            let kind = match kind {
                StoredJointKind::Bone => JointKind::Bone,
                StoredJointKind::EndSite => JointKind::EndSite,
                StoredJointKind::Other => JointKind::Other,
            };
            skeleton.push(Joint { name: name.clone(), parent: *parent, rest: (*rest).into(), kind });
        }
        (self.rest.len() == skeleton.len()).then_some(())?;
        let surface = self.surface.on(&skeleton)?;
        let rig = Rig::bind(&self.rig, &skeleton, self.rest.iter().map(|&local| local.into()).collect());
        Some(Character::new(rig.report(problems)?, surface))
    }
}

impl StoredSurface {
    fn of(surface: &Surface) -> Self {
        let point = |point: &SkinnedPoint| StoredPoint {
            position: point.position,
            weights: point.weights.map(|(joint, weight)| (joint.index(), weight)),
        };
        let limb = |&LimbSkin { ref sole, radii, palm, measured }: &LimbSkin| StoredLimbSkin {
            sole: sole.points.iter().map(point).collect(),
            radii,
            palm,
            measured,
        };
        let shape = |&Shape { joint, region, center, axes, radii }: &Shape| {
            let region = match region {
                Region::Torso => StoredRegion::Torso,
                Region::Head => StoredRegion::Head,
                Region::Thigh(Side::Left) => StoredRegion::Thigh(StoredSide::Left),
                Region::Thigh(Side::Right) => StoredRegion::Thigh(StoredSide::Right),
            };
            StoredShape { joint: joint.index(), region, center, axes, radii }
        };
        Self {
            limbs: surface.limbs.iter().map(|skin| skin.as_ref().map(limb)).collect(),
            segments: surface.segments.iter().map(StoredSegment::of).collect(),
            shapes: surface.shapes.iter().map(shape).collect(),
            measured: surface.measured,
        }
    }

    /// `None` if it names a joint that the skeleton lacks.
    fn on(&self, skeleton: &Skeleton) -> Option<Surface> {
        let weights = self.limbs.iter().flatten().flat_map(|skin| &skin.sole).flat_map(|point| point.weights);
        let mut joints = weights.map(|(joint, _)| joint).chain(self.shapes.iter().map(|shape| shape.joint));
        joints.all(|joint| joint < skeleton.len()).then_some(())?;
        let point = |point: &StoredPoint| SkinnedPoint {
            position: point.position,
            weights: point.weights.map(|(joint, weight)| (JointId::new(joint), weight)),
        };
        let limb = |&StoredLimbSkin { ref sole, radii, palm, measured }: &StoredLimbSkin| LimbSkin {
            sole: sole.iter().map(point).collect::<Vec<_>>().into(),
            radii,
            palm,
            measured,
        };
        let shape = |&StoredShape { joint, region, center, axes, radii }: &StoredShape| {
            let region = match region {
                StoredRegion::Torso => Region::Torso,
                StoredRegion::Head => Region::Head,
                StoredRegion::Thigh(StoredSide::Left) => Region::Thigh(Side::Left),
                StoredRegion::Thigh(StoredSide::Right) => Region::Thigh(Side::Right),
            };
            Shape { joint: JointId::new(joint), region, center, axes, radii }
        };
        Some(Surface {
            limbs: self.limbs.iter().map(|skin| skin.as_ref().map(limb)).collect(),
            segments: self.segments.iter().map(|segment| segment.on(skeleton)).collect::<Option<_>>()?,
            shapes: self.shapes.iter().map(shape).collect(),
            measured: self.measured,
        })
    }
}
