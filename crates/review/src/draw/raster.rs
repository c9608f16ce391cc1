//! Fills triangles.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// Calls `plot` with the index and barycentric weights of each pixel whose centre the triangle
/// covers, whichever way it winds.
pub(super) fn fill(corners: [Vec3; 3], width: usize, height: usize, mut plot: impl FnMut(usize, Vec3)) {
    let [a, b, c] = corners.map(Vec3Swizzles::xy);
    let area = (b - a).perp_dot(c - a);
    if !area.is_normal() {
        return;
    }
    let low = (a.min(b).min(c) - 0.5).ceil().max(Vec2::ZERO);
    let high = (a.max(b).max(c) + 0.5).floor().min(Vec2::new(width as f32, height as f32));
    for y in low.y as usize..high.y as usize {
        for x in low.x as usize..high.x as usize {
            let at = Vec2::new(x as f32 + 0.5, y as f32 + 0.5);
            let (u, v) = ((b - at).perp_dot(c - at) / area, (c - at).perp_dot(a - at) / area);
            let weights = Vec3::new(u, v, 1.0 - u - v);
            if weights.min_element() >= -1e-4 {
                plot(y * width + x, weights);
            }
        }
    }
}
