//! Some of a character's vertices, and the triangles between them, which can be posed alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use glam::{Affine3A, Mat3A, Vec3, Vec3A, Vec4};
use rigcast_anim::{Mesh, SkinBinding};
use rigcast_math::simd::{LANES, SimdFloat, SimdVec3, SkinnedBlock, unpack_blocks, vectorised};

use super::collider::{SkinCollider, sort_into_clusters};

/// On an adult's forearm, samples are then 2 cm apart.
const SAMPLES: usize = 128;
/// A joint with less weight than this on a vertex hardly moves it.
const MIN_WEIGHT: f32 = 0.1;

/// The joints that move a vertex, each with the vertex in its own space times its weight, and that weight.
type Influences = Vec<(usize, Vec4)>;

#[derive(Default)]
pub(crate) struct Patch {
    /// Its vertices. The lanes past the last repeat it.
    blocks: Vec<SkinnedBlock>,
    vertex_count: usize,
    triangles: Vec<[u32; 3]>,
    /// Some vertices from all over it, which find the tips that samples miss.
    tips: Vec<u32>,
    /// Points that are spread evenly over its area: each a triangle's corners, and their shares.
    samples: Vec<([u32; 3], Vec3)>,
    /// Each joint that moves it, and how far from the joint that skin is, in the joint's own units.
    reaches: Vec<(usize, f32)>,
}

impl Patch {
    /// The vertices that are `wanted`, by mesh and index. Copies of one, as along a seam, count once.
    pub fn cut(meshes: &[Mesh], rest: &[Affine3A], wanted: impl Fn(usize, usize) -> bool) -> Self {
        let (mut vertices, mut triangles): (Vec<Influences>, Vec<[u32; 3]>) = Default::default();
        for (index, mesh) in meshes.iter().enumerate() {
            let mut welded: HashMap<[u32; 3], u32> = HashMap::new();
            let mut renumber = |vertex: usize| {
                *welded.entry(mesh.positions[vertex].to_array().map(f32::to_bits)).or_insert_with(|| {
                    vertices.push(influences(mesh, vertex));
                    vertices.len() as u32 - 1
                })
            };
            let numbers: Vec<Option<u32>> =
                (0..mesh.positions.len()).map(|n| wanted(index, n).then(|| renumber(n))).collect();
            let whole =
                |&[a, b, c]: &[u32; 3]| Some([numbers[a as usize]?, numbers[b as usize]?, numbers[c as usize]?]);
            triangles.extend(mesh.triangles.iter().filter_map(whole));
        }
        let mut patch = Self::of_vertices(&vertices, &triangles);
        let positions = patch.points(rest);
        sort_into_clusters(&mut patch.triangles, &positions);
        patch.samples = even_samples(&patch.triangles, &positions);
        patch
    }

    /// Vertices that the same joints move are put into the same blocks.
    fn of_vertices(vertices: &[Influences], triangles: &[[u32; 3]]) -> Self {
        let (count, mut order) = (vertices.len(), Vec::from_iter(0..vertices.len()));
        order.sort_by_cached_key(|&vertex| BTreeSet::from_iter(vertices[vertex].iter().map(|(joint, _)| *joint)));
        let mut places = vec![0; count];
        order.iter().zip(0..).for_each(|(&vertex, place)| places[vertex] = place);
        let block =
            |order: &[usize]| SkinnedBlock::new(|lane| vertices[order[lane.min(order.len() - 1)]].iter().copied());
        let mut reaches: BTreeMap<usize, f32> = BTreeMap::new();
        for (joint, weighted) in vertices.iter().flatten().filter(|(_, weighted)| weighted.w > MIN_WEIGHT) {
            let reach = reaches.entry(*joint).or_default();
            *reach = reach.max(weighted.truncate().length() / weighted.w);
        }
        Self {
            blocks: order.chunks(LANES).map(block).collect(),
            vertex_count: count,
            triangles: triangles.iter().map(|corners| corners.map(|corner| places[corner as usize])).collect(),
            tips: places.iter().copied().step_by(count.div_ceil(2 * SAMPLES).max(1)).collect(),
            samples: Vec::new(),
            reaches: reaches.into_iter().collect(),
        }
    }

    pub fn keep_samples(&mut self, rest: &[Affine3A], wanted: impl Fn(Vec3) -> bool) {
        let mut kept = self.samples(rest).into_iter().map(wanted);
        self.samples.retain(|_| kept.next() == Some(true));
    }

    pub fn samples(&self, world: &[Affine3A]) -> Vec<Vec3> {
        self.samples_among(&self.points(world)).collect()
    }

    fn samples_among(&self, points: &[Vec3]) -> impl Iterator<Item = Vec3> {
        let corner = |corners: &[u32; 3], place: usize| points[corners[place] as usize];
        self.samples
            .iter()
            .map(move |(at, shares)| corner(at, 0) * shares.x + corner(at, 1) * shares.y + corner(at, 2) * shares.z)
    }

    /// Its tips and its samples.
    pub fn outline(&self, world: &[Affine3A]) -> Vec<Vec3> {
        let points = self.points(world);
        self.tips.iter().map(|&tip| points[tip as usize]).chain(self.samples_among(&points)).collect()
    }

    /// The centres and radii of some balls that together hold it.
    fn bounds(&self, world: &[Affine3A]) -> impl Iterator<Item = (Vec3A, f32)> {
        self.reaches.iter().map(|&(joint, reach)| {
            let Affine3A { matrix3: Mat3A { x_axis, y_axis, z_axis }, translation } = world[joint];
            (
                translation,
                reach * x_axis.length_squared().max(y_axis.length_squared()).max(z_axis.length_squared()).sqrt(),
            )
        })
    }

    /// False where the joints alone show that other skin is farther than `distance`.
    pub fn may_be_within(&self, distance: f32, other: &Self, world: &[Affine3A]) -> bool {
        let others: Vec<_> = other.bounds(world).collect();
        self.bounds(world).any(|(center, radius)| {
            others.iter().any(|(other, other_radius)| center.distance(*other) < radius + other_radius + distance)
        })
    }

    /// The height of its lowest vertex, or `ceiling` if none is lower.
    pub fn lowest(&self, world: &[Affine3A], ceiling: f32) -> f32 {
        if !self.bounds(world).any(|(center, radius)| center.y - radius < ceiling) {
            return ceiling;
        }
        vectorised!(LANES, {
            let mut lowest = SimdFloat::from(ceiling);
            for block in &self.blocks {
                lowest = block.posed(world).y.min(lowest);
            }
            lowest.min_lane()
        })
    }

    pub fn shares_a_joint_with(&self, other: &Self) -> bool {
        self.reaches.iter().any(|(joint, _)| other.reaches.iter().any(|(other, _)| other == joint))
    }

    fn posed(&self, world: &[Affine3A]) -> Vec<SimdVec3<LANES>> {
        let mut posed = Vec::with_capacity(self.blocks.len());
        vectorised!(LANES, {
            for block in &self.blocks {
                posed.push(block.posed(world));
            }
        });
        posed
    }

    pub fn points(&self, world: &[Affine3A]) -> Vec<Vec3> {
        unpack_blocks(self.vertex_count, self.posed(world))
    }

    pub fn collider(&self, world: &[Affine3A]) -> SkinCollider {
        SkinCollider::new(&self.triangles, &self.posed(world))
    }
}

fn influences(mesh: &Mesh, vertex: usize) -> Influences {
    let position = mesh.positions[vertex];
    if mesh.skin.is_empty() {
        return vec![(mesh.node, position.extend(1.0))];
    }
    let weights = mesh.influences[vertex].into_iter().zip(mesh.weights[vertex]).filter(|(_, weight)| *weight > 0.0);
    let influence = |(slot, weight): (u16, f32)| {
        let SkinBinding { joint, mesh_to_joint } = mesh.skin[usize::from(slot)];
        (joint, mesh_to_joint.transform_point3(position).extend(1.0) * weight)
    };
    weights.map(influence).collect()
}

fn even_samples(triangles: &[[u32; 3]], positions: &[Vec3]) -> Vec<([u32; 3], Vec3)> {
    // Multiples of these fill a square more evenly than random numbers do.
    const STEPS: [f32; 2] = [0.754_877_7, 0.569_840_3];
    let area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|corner| positions[corner as usize]);
        (b - a).cross(c - a).length()
    };
    let (spacing, mut covered) = (triangles.iter().map(area).sum::<f32>() / SAMPLES as f32, 0.0);
    let mut samples = Vec::with_capacity(SAMPLES);
    for corners in triangles.iter().filter(|_| spacing > 0.0) {
        covered += area(corners);
        while (samples.len() as f32 + 0.5) * spacing < covered {
            let [u, v] = STEPS.map(|step| (0.5 + step * samples.len() as f32).fract());
            let [u, v] = if u + v > 1.0 { [1.0 - u, 1.0 - v] } else { [u, v] };
            samples.push((*corners, Vec3::new(u, v, 1.0 - u - v)));
        }
    }
    samples
}
