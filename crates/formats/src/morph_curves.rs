//! Which curve drives which morph target.
//!
//! A curve drives every morph target of its name. Where meshes key namesakes differently, as Blender's `Key 1`
//! often is, each later one's curve is named `node|morph`, and drives that node alone.

use rigcast_anim::{Clip, Curve, CurveTarget, Track};

pub fn qualified(node: &str, morph: &str) -> String {
    format!("{node}|{morph}")
}

pub fn add(curves: &mut Vec<Curve>, node: &str, morph: &str, track: Track<f32>) {
    let find = |name: &str| curves.iter().find(|curve| curve.target == CurveTarget::Morph && curve.name == name);
    let name = match find(morph) {
        None => morph.to_owned(),
        Some(known) if known.track == track || find(&qualified(node, morph)).is_some() => return,
        Some(_) => qualified(node, morph),
    };
    curves.push(Curve { name, target: CurveTarget::Morph, track });
}

/// The place among a clip's curves of the one that drives a node's morph target.
pub fn driver(clip: &Clip, node: &str, morph: &str) -> Option<usize> {
    let find =
        |name: &str| clip.curves.iter().position(|curve| curve.target != CurveTarget::Expression && curve.name == name);
    find(&qualified(node, morph)).or_else(|| find(morph))
}
