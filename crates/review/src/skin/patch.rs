//! Some of a character's vertices, and the triangles between them, which can be posed alone.

use std::collections::{BTreeMap, HashMap};

use glam::{Affine3A, Vec3};
use rigcast_anim::Mesh;

use super::collider::{SkinCollider, sort_into_clusters};

/// On an adult's forearm, samples are then 2 cm apart.
const SAMPLES: usize = 128;
/// A joint with less weight than this on a vertex hardly moves it.
const MIN_WEIGHT: f32 = 0.1;

#[derive(Default)]
pub(crate) struct Patch {
    pieces: Vec<Mesh>,
    /// Over the vertices of all pieces, one after another.
    triangles: Vec<[u32; 3]>,
    /// Points that are spread evenly over its area: each a triangle's corners, and their shares.
    samples: Vec<([u32; 3], Vec3)>,
    /// Each joint that moves it, and how far from the joint that skin is, in the joint's own units.
    reaches: BTreeMap<usize, f32>,
}

impl Patch {
    /// The vertices that are `wanted`, by mesh and index. Copies of one, as along a seam, count once.
    pub fn cut(meshes: &[Mesh], rest: &[Affine3A], wanted: impl Fn(usize, usize) -> bool) -> Self {
        let (mut patch, mut count) = (Self::default(), 0);
        for (index, mesh) in meshes.iter().enumerate() {
            let mut piece = Mesh { node: mesh.node, skin: mesh.skin.clone(), ..Mesh::default() };
            let mut welded: HashMap<[u32; 3], u32> = HashMap::new();
            let mut renumber = |vertex: usize| {
                *welded.entry(mesh.positions[vertex].to_array().map(f32::to_bits)).or_insert_with(|| {
                    piece.positions.push(mesh.positions[vertex]);
                    piece.influences.extend(mesh.influences.get(vertex));
                    piece.weights.extend(mesh.weights.get(vertex));
                    count += 1;
                    count - 1
                })
            };
            let numbers: Vec<Option<u32>> =
                (0..mesh.positions.len()).map(|n| wanted(index, n).then(|| renumber(n))).collect();
            let whole =
                |&[a, b, c]: &[u32; 3]| Some([numbers[a as usize]?, numbers[b as usize]?, numbers[c as usize]?]);
            patch.triangles.extend(mesh.triangles.iter().filter_map(whole));
            patch.pieces.extend((!piece.positions.is_empty()).then_some(piece));
        }
        let positions = patch.points(rest);
        sort_into_clusters(&mut patch.triangles, &positions);
        patch.samples = even_samples(&patch.triangles, &positions);
        let vertices =
            patch.pieces.iter().flat_map(|piece| (0..piece.positions.len()).map(move |vertex| (piece, vertex)));
        for ((piece, vertex), position) in vertices.zip(positions) {
            for (joint, _) in piece.joints_of(vertex).filter(|(_, weight)| *weight > MIN_WEIGHT) {
                let reach = patch.reaches.entry(joint).or_default();
                *reach = reach.max(position.distance(rest[joint].translation.into()) / rest[joint].x_axis.length());
            }
        }
        patch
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

    /// Its samples, and some of its vertices, which find the tips that samples miss.
    pub fn outline(&self, world: &[Affine3A]) -> Vec<Vec3> {
        let points = self.points(world);
        let vertices = points.iter().copied().step_by(points.len().div_ceil(2 * SAMPLES).max(1));
        vertices.chain(self.samples_among(&points)).collect()
    }

    /// The height of its lowest vertex, or `ceiling` if none is lower.
    pub fn lowest(&self, world: &[Affine3A], ceiling: f32) -> f32 {
        let may_reach = |(&joint, reach): (&usize, &f32)| {
            world[joint].translation.y - reach * world[joint].x_axis.length() < ceiling
        };
        if !self.reaches.iter().any(may_reach) {
            return ceiling;
        }
        self.points(world).into_iter().map(|point| point.y).fold(ceiling, f32::min)
    }

    pub fn shares_a_joint_with(&self, other: &Self) -> bool {
        self.reaches.keys().any(|joint| other.reaches.contains_key(joint))
    }

    pub fn points(&self, world: &[Affine3A]) -> Vec<Vec3> {
        self.pieces.iter().flat_map(|piece| piece.posed_positions(world)).collect()
    }

    pub fn collider(&self, world: &[Affine3A]) -> SkinCollider {
        SkinCollider::new(&self.triangles, &self.points(world))
    }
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
