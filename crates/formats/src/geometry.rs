//! Mesh work that several formats share.

use rigcast_anim::Mesh;

use crate::error::Fallible;

/// Adds the next vertex's four heaviest `(slot, weight)` shares, scaled to sum to one.
/// A vertex with no weight follows the first joint.
pub fn push_weights(mesh: &mut Mesh, shares: impl Iterator<Item = (usize, f32)>) -> Fallible<()> {
    let (mut slots, mut weights) = ([0u16; 4], [0f32; 4]);
    for (slot, weight) in shares.filter(|(_, weight)| *weight > 0.0 && *weight < 1e30) {
        let Some(slot) = u16::try_from(slot).ok().filter(|_| slot < mesh.skin.len()) else {
            let (vertex, count) = (mesh.weights.len(), mesh.skin.len());
            return Err(format!("vertex {vertex} is bound to joint {slot}, out of range: the skin has {count}"));
        };
        let same = (0..4).find(|&at| slots[at] == slot && weights[at] > 0.0);
        let lightest = (0..4).min_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or_default();
        match same {
            Some(at) => weights[at] += weight,
            None if weight > weights[lightest] => (slots[lightest], weights[lightest]) = (slot, weight),
            None => {}
        }
    }
    let total: f32 = weights.iter().sum();
    mesh.influences.push(slots);
    mesh.weights.push(if total > 0.0 { weights.map(|weight| weight / total) } else { [1.0, 0.0, 0.0, 0.0] });
    Ok(())
}

/// Drops the vertices that no triangle uses, as when parts share one list; `None` if none is left.
pub fn without_loose_vertices(mut mesh: Mesh) -> Option<Mesh> {
    let mut used = vec![false; mesh.positions.len()];
    mesh.triangles.as_flattened().iter().for_each(|&corner| used[corner as usize] = true);
    if used.contains(&false) {
        let places = places(&used);
        mesh.triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner = places[*corner as usize]);
        keep(&mut mesh.positions, &used);
        keep(&mut mesh.normals, &used);
        keep(&mut mesh.uvs, &used);
        keep(&mut mesh.influences, &used);
        keep(&mut mesh.weights, &used);
        mesh.morphs.iter_mut().for_each(|morph| keep(&mut morph.offsets, &used));
    }
    (!mesh.triangles.is_empty()).then_some(mesh)
}

/// The morph targets of a mesh's parts, each once.
pub fn morph_names<'a>(parts: &[&'a Mesh]) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    parts
        .iter()
        .flat_map(|part| &part.morphs)
        .map(|morph| morph.name.as_str())
        .filter(|name| seen.insert(*name))
        .collect()
}

/// Keeps the marked items.
pub fn keep<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| kept.next() == Some(&true));
    items.shrink_to_fit();
}

/// Where each marked item lies after `keep`.
pub fn places(kept: &[bool]) -> Vec<u32> {
    kept.iter().scan(0, |next, &kept| Some(std::mem::replace(next, *next + u32::from(kept)))).collect()
}
