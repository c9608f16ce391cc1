//! Closed, smooth surfaces drawn through a row of cross-sections.

use glam::{Vec2, Vec3};
use rigcast_puppet::circle;

use crate::looks::Paint;

#[derive(Clone, Copy)]
pub(crate) struct Section {
    pub center: Vec3,
    pub radii: Vec2,
    /// Of the surface from here to the next section.
    pub paint: Paint,
}

pub(crate) struct Loft {
    /// The directions of a section's two radii.
    pub axes: [Vec3; 2],
    pub sections: Vec<Section>,
    /// Vertices round a ring, and rings from one section to the next.
    pub detail: [usize; 2],
    /// From 0, an ellipse, towards 1, a rectangle.
    pub squareness: f32,
    /// How far each end bulges beyond its section.
    pub caps: [f32; 2],
}

pub(crate) struct Surface {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<([u32; 3], Paint)>,
}

impl Loft {
    pub fn ellipsoid(center: Vec3, radii: Vec3, paint: Paint, around: usize) -> Self {
        let section = Section { center, radii: Vec2::new(radii.z, radii.x), paint };
        Self {
            axes: [Vec3::Z, Vec3::X],
            sections: vec![section],
            detail: [around, 1],
            squareness: 0.0,
            caps: [radii.y; 2],
        }
    }

    pub fn surface(&self) -> Surface {
        let around = self.detail[0];
        let run = self.sections[self.sections.len() - 1].center - self.sections[0].center;
        let normal = self.axes[0].cross(self.axes[1]);
        let handedness = if normal.dot(run) < 0.0 { -1.0 } else { 1.0 };
        let (rings, poles) = self.rings(normal * handedness);
        let mut positions: Vec<Vec3> = Vec::new();
        for ring in &rings {
            for step in 0..around {
                let round = circle(step as f32 / around as f32) * Vec2::new(1.0, handedness);
                let edge = round / (1.0 - 2.0 * self.squareness * (round.x * round.y) * (round.x * round.y)).sqrt()
                    * ring.radii;
                positions.push(ring.center + self.axes[0] * edge.x + self.axes[1] * edge.y);
            }
        }
        let vertex = |ring: usize, step: usize| (ring * around + step % around) as u32;
        let (last, pole) = (rings.len() - 1, positions.len() as u32);
        positions.extend(poles);
        let mut triangles = Vec::new();
        for step in 0..around {
            triangles.push(([pole, vertex(0, step + 1), vertex(0, step)], rings[0].paint));
            triangles.push(([pole + 1, vertex(last, step), vertex(last, step + 1)], rings[last].paint));
            for (ring, section) in rings[..last].iter().enumerate() {
                let [a, b, c, d] = [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(up, on)| vertex(ring + up, step + on));
                triangles.extend([([a, b, c], section.paint), ([a, c, d], section.paint)]);
            }
        }
        Surface { positions, triangles }
    }

    fn rings(&self, along: Vec3) -> (Vec<Section>, [Vec3; 2]) {
        let (sections, [around, between]) = (&self.sections, self.detail);
        let last = sections.len() - 1;
        let dome = |end: Section, bulge: Vec3| {
            let count = if bulge == Vec3::ZERO { 0 } else { around / 4 };
            (1..count).map(move |step| {
                let arc = circle(step as f32 / count as f32 / 4.0);
                Section { center: end.center + bulge * arc.y, radii: end.radii * arc.x, ..end }
            })
        };
        let bulges = [-along * self.caps[0], along * self.caps[1]];
        let mut rings: Vec<Section> = dome(sections[0], bulges[0]).rev().collect();
        for index in 0..last {
            let near = [index.saturating_sub(1), index, index + 1, (index + 2).min(last)].map(|n| sections[n]);
            let places = near.map(|section| section.center.dot(along));
            for step in 0..between {
                let share = step as f32 / between as f32;
                let center = spline(near.map(|section| section.center), places, share);
                let radii = spline(near.map(|section| section.radii.extend(0.0)), places, share).truncate();
                rings.push(Section { center, radii, ..near[1] });
            }
        }
        rings.push(sections[last]);
        rings.extend(dome(sections[last], bulges[1]));
        (rings, [sections[0].center + bulges[0], sections[last].center + bulges[1]])
    }
}

/// A cubic between the middle two of four unevenly spaced values.
fn spline(values: [Vec3; 4], places: [f32; 4], share: f32) -> Vec3 {
    if share == 0.0 {
        return values[1];
    }
    let slope = |n: usize| (values[n + 1] - values[n - 1]) * (places[2] - places[1]) / (places[n + 1] - places[n - 1]);
    let rest = 1.0 - share;
    values[1].lerp(values[2], share * share * (3.0 - 2.0 * share)) + (slope(1) * rest - slope(2) * share) * share * rest
}

impl Surface {
    pub fn normals(&self) -> Vec<Vec3> {
        let mut normals = vec![Vec3::ZERO; self.positions.len()];
        for (triangle, _) in &self.triangles {
            let [a, b, c] = triangle.map(|vertex| self.positions[vertex as usize]);
            triangle.iter().for_each(|&vertex| normals[vertex as usize] += (b - a).cross(c - a));
        }
        normals.into_iter().map(Vec3::normalize).collect()
    }
}
