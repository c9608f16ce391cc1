//! Ground that is given as triangles.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// A face whose normal is less upright than this is a wall.
const MIN_UPRIGHT: f32 = 0.5;
const LEAF: usize = 8;

/// The ground at one place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    pub height: f32,
    /// It points up, and has a length of one.
    pub normal: Vec3,
}

/// The faces that can be stood on, in a tree of bounds over the floor.
#[derive(Debug)]
pub struct Terrain {
    triangles: Vec<[Vec3; 3]>,
    /// Node N has the children 2N and 2N + 1, which each have half of its triangles.
    bounds: Vec<[Vec2; 2]>,
}

fn upward_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    normal * normal.y.signum()
}

fn divide(bounds: &mut [[Vec2; 2]], node: usize, triangles: &mut [[Vec3; 3]]) {
    let corners = triangles.as_flattened().iter().map(|corner| corner.xz());
    let [low, high] = corners.fold([Vec2::MAX, Vec2::MIN], |[low, high], at| [low.min(at), high.max(at)]);
    bounds[node] = [low, high];
    if triangles.len() > LEAF {
        let (half, longest) = (triangles.len() / 2, (high - low).max_position());
        let along = |corners: &[Vec3; 3]| corners.iter().sum::<Vec3>().xz()[longest];
        triangles.select_nth_unstable_by(half, |a, b| along(a).total_cmp(&along(b)));
        let (first, second) = triangles.split_at_mut(half);
        divide(bounds, 2 * node, first);
        divide(bounds, 2 * node + 1, second);
    }
}

impl Terrain {
    pub fn triangles(&self) -> &[[Vec3; 3]] {
        &self.triangles
    }

    /// `None` if no face can be stood on.
    pub fn new(mut triangles: Vec<[Vec3; 3]>) -> Option<Self> {
        triangles.retain(|&corners| upward_normal(corners).y > MIN_UPRIGHT);
        let mut bounds = vec![[Vec2::ZERO; 2]; 2 * triangles.len().div_ceil(LEAF).next_power_of_two()];
        divide(&mut bounds, 1, &mut triangles);
        (!triangles.is_empty()).then_some(Self { triangles, bounds })
    }

    /// The highest face that lies under a point, or else the lowest above it. `None` beyond the edge.
    pub fn under(&self, point: Vec3) -> Option<Surface> {
        let mut best: Option<Surface> = None;
        let rank = |Surface { height, .. }: Surface| (height > point.y, (height - point.y).abs());
        self.visit(1, &self.triangles, point.xz(), &mut |found| {
            best = best.filter(|&best| rank(best) <= rank(found)).or(Some(found));
        });
        best
    }

    fn visit(&self, node: usize, triangles: &[[Vec3; 3]], place: Vec2, found: &mut impl FnMut(Surface)) {
        let [low, high] = self.bounds[node];
        if place.cmplt(low).any() || place.cmpgt(high).any() {
            return;
        } else if triangles.len() > LEAF {
            let (first, second) = triangles.split_at(triangles.len() / 2);
            self.visit(2 * node, first, place, found);
            return self.visit(2 * node + 1, second, place, found);
        }
        for &corners in triangles {
            let [a, b, c] = corners.map(|corner| corner.xz() - place);
            let areas = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
            let shares = areas / areas.element_sum();
            // A point on the edge between two faces must not fall through both.
            if shares.min_element() > -1e-4 {
                let height = shares.dot(corners.map(|corner| corner.y).into());
                found(Surface { height, normal: upward_normal(corners) });
            }
        }
    }
}
