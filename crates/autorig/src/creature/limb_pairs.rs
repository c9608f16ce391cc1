//! A creature's paired limbs: branches of like shape that mirror each other.

use glam::Vec3;

use crate::tree::{Tree, best, mean};

/// The most branches of one joint that are compared with each other, longest first.
const MAX_BRANCHES: usize = 64;

pub(super) struct LimbPair {
    /// The joint on the body's middle that both hang from.
    pub junction: usize,
    /// The children of the junction that they are on.
    pub branches: [usize; 2],
    /// Each from its first joint to its tip.
    pub paths: [Vec<usize>; 2],
}

impl LimbPair {
    pub fn tip(&self, tree: &Tree<'_>, side: usize) -> Vec3 {
        tree.at(self.paths[side][self.paths[side].len() - 1])
    }

    pub fn length(&self, tree: &Tree<'_>) -> f32 {
        tree.reach[self.paths[0][0]]
    }

    /// Whether these are legs: they come down from the body to the floor.
    pub fn stands(&self, tree: &Tree<'_>, up: Vec3, floor: f32) -> bool {
        let length = self.length(tree);
        let lowest = self.tip(tree, 0).dot(up).min(self.tip(tree, 1).dot(up));
        let highest = self.paths[0].iter().map(|&joint| tree.at(joint).dot(up)).fold(f32::MIN, f32::max);
        let is_wing = self.paths[0].iter().any(|&joint| tree.evidence.names[joint].has(&["wing", "fin", "ear"]));
        let is_sizeable = length > 0.06 * tree.reach[self.junction];
        is_sizeable && !is_wing && lowest - floor < 0.25 * length && highest - lowest > 0.15 * length
    }
}

/// The axis across the body, where anything shows it, and the pairs.
pub(super) fn find(tree: &Tree<'_>, top: usize) -> (Option<Vec3>, Vec<LimbPair>) {
    let interpretations = Vec3::AXES.map(|across| (across, mirrored(tree, top, across)));
    let worth = |pairs: &[(f32, LimbPair)]| pairs.iter().map(|(fit, pair)| fit * fit * pair.length(tree)).sum::<f32>();
    match best(interpretations, |(_, pairs)| worth(pairs)).filter(|(_, pairs)| !pairs.is_empty()) {
        Some((across, pairs)) => (Some(across), pairs.into_iter().map(|(_, pair)| pair).collect()),
        None => (None, Vec::new()),
    }
}

/// The limbs on a branch: one, or several that hang from a short anchor.
fn limbs(tree: &Tree<'_>, start: usize) -> Vec<usize> {
    let path = tree.longest_path(start);
    let is_long = |child: &usize| tree.offset(*child) + tree.reach[*child] > 0.55 * tree.reach[start];
    let mut near = path.iter().take_while(|&&joint| tree.depth[joint] - tree.depth[start] < 0.12 * tree.reach[start]);
    let forks = |&joint: &usize| tree.children[joint].iter().copied().filter(is_long).collect::<Vec<_>>();
    near.find_map(|joint| Some(forks(joint)).filter(|forks| forks.len() > 1)).unwrap_or(vec![start])
}

fn mirrored(tree: &Tree<'_>, top: usize, across: Vec3) -> Vec<(f32, LimbPair)> {
    let mut pairs = Vec::new();
    let mut pending = vec![top];
    while let Some(junction) = pending.pop() {
        let children = &tree.children[junction];
        let mut paths: Vec<(usize, Vec<usize>)> = Vec::new();
        if children.len() > 1 {
            let mut longest: Vec<usize> = children.iter().copied().filter(|&c| tree.reach[c] > 0.0).collect();
            longest.sort_by(|&a, &b| tree.reach[b].total_cmp(&tree.reach[a]));
            let on = |branch: usize| limbs(tree, branch).into_iter().map(move |limb| (branch, tree.longest_path(limb)));
            paths.extend(longest.into_iter().flat_map(on).take(MAX_BRANCHES));
        }
        let mut fits: Vec<(f32, usize, usize)> = Vec::new();
        for (a, b) in (0..paths.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            fits.extend(similarity(tree, junction, across, &paths[a].1, &paths[b].1).map(|fit| (fit, a, b)));
        }
        fits.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut paired: Vec<usize> = Vec::new();
        for (fit, a, b) in fits {
            if !paired.contains(&a) && !paired.contains(&b) && paths[a].0 != paths[b].0 {
                paired.extend([a, b]);
                let (branches, paths) = ([paths[a].0, paths[b].0], [paths[a].1.clone(), paths[b].1.clone()]);
                pairs.push((fit, LimbPair { junction, branches, paths }));
            }
        }
        pending.extend(children.iter().filter(|&&child| !paired.iter().any(|&at| paths[at].0 == child)));
    }
    pairs
}

/// From 0 to 1 for two paths of like length on opposite sides. A pose in mid-stride only lowers it.
fn similarity(tree: &Tree<'_>, junction: usize, across: Vec3, a: &[usize], b: &[usize]) -> Option<f32> {
    let length = tree.reach[a[0]];
    let offset = |joint: usize| tree.at(joint) - tree.at(junction);
    let aside = |path: &[usize]| mean(tree.subtree(path[0]).iter().map(|&joint| offset(joint).dot(across)));
    let is_alike = a.len().abs_diff(b.len()) <= 1 && (tree.reach[b[0]] / length - 1.0).abs() < 0.12;
    let is_opposite = aside(a) * aside(b) < 0.0 && aside(a).abs().min(aside(b).abs()) > 0.02 * length;
    let gap = |(&a, &b): (&usize, &usize)| offset(a).reflect(across).distance(offset(b)) / length;
    let mut gaps = a.iter().zip(b).map(gap);
    let first = gaps.next()?;
    (is_alike && is_opposite && first < 0.2).then(|| 1.0 / (1.0 + 4.0 * (first + mean(gaps))))
}
