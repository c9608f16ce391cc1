//! One actor under a light, on a chequered floor, with a camera that follows it.

use glam::{Affine3A, Mat3, Vec2, Vec3, Vec3Swizzles};

use super::model::{Surface, bounds};
use super::raster::fill;
use super::{AnimatedModel, Picture, SheetFrame, Shot, View};

/// Panels are drawn this many times too large, then shrunk, to smooth their edges.
const OVERSAMPLE: usize = 2;
const TO_LIGHT: Vec3 = Vec3::new(0.30, 0.86, 0.413);
const BACKDROP: Vec3 = Vec3::new(0.90, 0.92, 0.95);
const TILES: [Vec3; 2] = [Vec3::new(0.74, 0.76, 0.80), Vec3::new(0.63, 0.66, 0.71)];
/// Whatever goes under the floor shows through it in this colour.
const SUNK: Vec3 = Vec3::new(0.85, 0.04, 0.04);

pub(super) struct Stage<'a> {
    actor: &'a AnimatedModel<'a>,
    shot: Shot,
    /// The camera is orthographic: X to the right, Y up, Z towards it.
    stage_to_camera: Mat3,
    /// The panel's centre from the followed point, in the camera's axes.
    center: Vec2,
    pixels_a_unit: f32,
    /// The figure's size, to which tiles and tolerances are scaled.
    size: f32,
}

impl<'a> Stage<'a> {
    pub fn new(actor: &'a AnimatedModel<'a>, sheet_frames: &[SheetFrame], shot: Shot) -> Self {
        let (yaw, pitch): (f32, f32) = match shot.view {
            View::Front => (0.0, 7.0),
            View::Side => (90.0, 7.0),
            View::Back => (180.0, 7.0),
            View::ThreeQuarter => (35.0, 14.0),
        };
        let stage_to_camera = Mat3::from_rotation_x(pitch.to_radians()) * Mat3::from_rotation_y(-yaw.to_radians());
        let mut stage = Self { actor, shot, stage_to_camera, center: Vec2::ZERO, pixels_a_unit: 1.0, size: 0.0 };
        let mut corners = Vec::new();
        for sheet_frame in sheet_frames.iter().step_by(sheet_frames.len().div_ceil(16).max(1)) {
            let world = actor.model.world(actor.clip, sheet_frame.seconds);
            let surfaces = actor.model.surfaces(&world);
            let (low, high) = bounds(points(&surfaces));
            stage.size = stage.size.max((high - low).max_element());
            let followed = stage.followed(&world, &surfaces);
            let seen = bounds(points(&surfaces).map(|point| stage_to_camera * (point - followed)));
            corners.extend([seen.0, seen.1, Vec3::ZERO]);
        }
        let (low, high) = bounds(corners);
        let panel = Vec2::new(shot.width as f32, shot.height as f32) * OVERSAMPLE as f32;
        if actor.closeup.is_some() {
            stage.pixels_a_unit = panel.min_element() / (0.3 * stage.size);
        } else {
            stage.center = (low + high).xy() / 2.0;
            stage.pixels_a_unit = (panel * Vec2::new(0.94, 0.84) / (high - low).xy()).min_element();
        }
        stage
    }

    pub fn label(&self) -> &str {
        &self.actor.label
    }

    pub fn panel(&self, sheet_frame: SheetFrame) -> Picture {
        let (width, height) = (self.shot.width * OVERSAMPLE, self.shot.height * OVERSAMPLE);
        let world = self.actor.model.world(self.actor.clip, sheet_frame.seconds);
        let surfaces = self.actor.model.surfaces(&world);
        let followed = self.followed(&world, &surfaces);
        let stage_to_panel = Affine3A::from_translation(Vec3::new(width as f32, height as f32, 0.0) / 2.0)
            * Affine3A::from_scale(Vec3::new(1.0, -1.0, 1.0) * self.pixels_a_unit)
            * Affine3A::from_translation(-self.center.extend(0.0))
            * Affine3A::from_mat3(self.stage_to_camera)
            * Affine3A::from_translation(-followed);
        let mut colors = self.floor(&surfaces, stage_to_panel, followed, width, height);
        let mut nearest = vec![f32::NEG_INFINITY; width * height];
        for surface in &surfaces {
            let projected: Vec<Vec3> = surface.positions.iter().map(|&p| stage_to_panel.transform_point3(p)).collect();
            for triangle in surface.triangles.iter() {
                let triangle = triangle.map(|vertex| vertex as usize);
                let corners = triangle.map(|vertex| projected[vertex]);
                fill(corners, width, height, |pixel, weights| {
                    let depth = weights.dot(corners.map(|corner| corner.z).into());
                    if depth > nearest[pixel]
                        && let Some(color) = self.shade(surface, triangle, weights)
                    {
                        (nearest[pixel], colors[pixel]) = (depth, color);
                    }
                });
            }
        }
        let mut panel = self.shrink(&colors);
        panel.write(&sheet_frame.frame.to_string(), 6, self.shot.height.saturating_sub(19));
        panel
    }

    /// The close-up's joint, or else the floor under the middle of the figure.
    fn followed(&self, world: &[Affine3A], surfaces: &[Surface]) -> Vec3 {
        let under_middle = || {
            let (sum, count) = points(surfaces).fold((Vec3::ZERO, 0.0_f32), |(sum, n), point| (sum + point, n + 1.0));
            (sum / count.max(1.0)).with_y(0.0)
        };
        self.actor.closeup.map_or_else(under_middle, |joint| world[joint].translation.into())
    }

    fn floor(
        &self,
        surfaces: &[Surface],
        to_panel: Affine3A,
        followed: Vec3,
        width: usize,
        height: usize,
    ) -> Vec<Vec3> {
        let mut shadowed = vec![false; width * height];
        for surface in surfaces {
            let cast = |point: &Vec3| to_panel.transform_point3(*point - TO_LIGHT * (point.y / TO_LIGHT.y));
            let shadow: Vec<Vec3> = surface.positions.iter().map(cast).collect();
            for triangle in surface.triangles.iter() {
                fill(triangle.map(|vertex| shadow[vertex as usize]), width, height, |pixel, _| shadowed[pixel] = true);
            }
        }
        let (to_stage, to_camera) = (to_panel.inverse(), self.stage_to_camera.row(2));
        let color = |(pixel, shadowed): (usize, bool)| {
            let seen = to_stage.transform_point3(Vec3::new((pixel % width) as f32, (pixel / width) as f32, 0.0));
            let ground = seen - to_camera * (seen.y / to_camera.y);
            let away = ground.xz().distance(followed.xz()) / self.size;
            if away > 1.0 {
                return BACKDROP;
            }
            let tile = (ground.xz() * 7.0 / self.size).floor().as_ivec2();
            let lit = TILES[((tile.x ^ tile.y) & 1) as usize] * if shadowed { 0.55 } else { 1.0 };
            lit.lerp(BACKDROP, (away * 2.0 - 1.0).max(0.0))
        };
        shadowed.into_iter().enumerate().map(color).collect()
    }

    fn shade(&self, surface: &Surface, [a, b, c]: [usize; 3], weights: Vec3) -> Option<Vec3> {
        let Surface { positions, normals, uvs, .. } = surface;
        let uv = (!uvs.is_empty()).then(|| uvs[a] * weights.x + uvs[b] * weights.y + uvs[c] * weights.z);
        let color = surface.paint.at(uv)?;
        let blend = |values: &[Vec3]| values[a] * weights.x + values[b] * weights.y + values[c] * weights.z;
        let flat = || (positions[b] - positions[a]).cross(positions[c] - positions[a]);
        let normal = if normals.is_empty() { flat() } else { blend(normals) }.normalize_or_zero();
        let seen = self.stage_to_camera * normal;
        let seen = if seen.z < -0.2 { -seen } else { seen };
        let key = seen.dot(Vec3::new(-0.42, 0.57, 0.706)).max(0.0);
        let light = 0.16 + 0.10 * (normal.y + 1.0) + 0.62 * key + 0.14 * seen.z;
        let sheen = 0.05 * libm::powf(seen.dot(Vec3::new(-0.227, 0.309, 0.924)).max(0.0), 24.0);
        let sunk = blend(positions).y < -0.003 * self.size;
        Some(if sunk { SUNK } else { color } * light + sheen)
    }

    fn shrink(&self, colors: &[Vec3]) -> Picture {
        let mut panel = Picture::new(self.shot.width, self.shot.height);
        let stride = panel.width * OVERSAMPLE;
        for (index, pixel) in panel.pixels.iter_mut().enumerate() {
            let first = (index / self.shot.width * stride + index % self.shot.width) * OVERSAMPLE;
            let block = (0..OVERSAMPLE).flat_map(|row| &colors[first + row * stride..][..OVERSAMPLE]);
            let mean = block.sum::<Vec3>() / (OVERSAMPLE * OVERSAMPLE) as f32;
            // A square root is near enough to the sRGB curve.
            *pixel = mean.to_array().map(|channel| (channel.max(0.0).sqrt() * 255.0) as u8);
        }
        panel
    }
}

fn points<'a>(surfaces: &'a [Surface]) -> impl Iterator<Item = Vec3> + 'a {
    surfaces.iter().flat_map(|surface| surface.positions.iter().copied())
}
