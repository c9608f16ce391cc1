//! Follows a change in a character's size or in its file's unit.

use rigcast_anim::Scene;
use rigcast_config::RigDoc;
use rigcast_rig::{Character, RigSpec};
use toml_edit::{DocumentMut, Item, TableLike};

use super::mentions::tables;
use crate::text::{number, replace, set};

/// A smaller change of size is an edit of proportions, or rounding.
const MIN_CHANGE: f32 = 0.01;

/// Metres. A leg outside this range is in the wrong unit.
const LIKELY_LEG: std::ops::Range<f32> = 0.04..6.0;

/// Metres, centimetres, millimetres and inches.
const COMMON_UNITS: [f32; 4] = [1.0, 0.01, 0.001, 0.0254];

/// Hip to ankle in the file's own units, to four figures.
pub(crate) fn leg_length(rig: &RigSpec, scene: &Scene) -> Option<f32> {
    let character = Character::bind(rig, &scene.skeleton, &scene.meshes).value?;
    format!("{:.3e}", character.leg_length() / rig.unit).parse().ok().filter(|&length: &f32| length > 0.0)
}

/// Returns the factor by which the character grew, if it did, having scaled the rig's own lengths by it.
pub(super) fn follow_size(
    rig: &mut DocumentMut,
    stated: &RigDoc,
    scene: &Scene,
    found_unit: f32,
    summary: &mut Vec<String>,
) -> Option<f32> {
    let mut bare = stated.spec.clone();
    bare.poses.clear();
    bare.markers.clear();
    bare.shapes.clear();
    let (now, unit) = (leg_length(&bare, scene)?, stated.spec.unit);
    let in_file_units = stated.leg_length.filter(|&before| before > 0.0).map(|before| now / before);
    if in_file_units.is_some_and(|factor| (factor - 1.0).abs() < MIN_CHANGE) {
        return None;
    }
    // A unit that the user chose stays, unless the file's numbers changed by about as much as its unit did.
    let is_new_unit = match in_file_units {
        Some(factor) => {
            libm::logf(factor * found_unit / unit).abs() < 0.5 * libm::logf(factor).abs()
                && !(0.5..2.0).contains(&factor)
        }
        None => !LIKELY_LEG.contains(&(now * unit)) && LIKELY_LEG.contains(&(now * found_unit)),
    };
    // Detection makes up a unit for a character of an unusual size, where the size before tells more.
    let is_near = |common: &f32| in_file_units.is_some_and(|factor| (0.67..1.5).contains(&(factor * common / unit)));
    let found_unit = COMMON_UNITS.into_iter().find(is_near).unwrap_or(found_unit);
    if is_new_unit {
        set(rig.as_table_mut(), "unit", number(found_unit));
        summary.push(format!("changed `unit` from {unit} to {found_unit}"));
    }
    stated.asset.as_ref()?;
    set(rig.as_table_mut(), "leg_length", number(now));
    let Some(in_file_units) = in_file_units else {
        summary.push("recorded the character's size as `leg_length`".into());
        return None;
    };
    let growth = in_file_units * if is_new_unit { found_unit / unit } else { 1.0 };
    if (growth - 1.0).abs() < MIN_CHANGE {
        return None;
    }
    for (list, keys) in [("shapes", &["center", "radii"][..]), ("chains", &["tip"]), ("style", &["offset"])] {
        for table in tables(rig.get_mut(list)) {
            keys.iter().for_each(|key| scale(table.get_mut(key), growth));
        }
    }
    for pose in tables(rig.get_mut("poses")) {
        for (_, joint) in pose.iter_mut() {
            scale(joint.as_table_like_mut().and_then(|joint| joint.get_mut("shift")), growth);
        }
    }
    scale_markers(rig.as_table_mut(), growth);
    summary.push(format!("the character is {growth:.2} times its former size: scaled its shapes, poses and markers"));
    Some(growth)
}

/// Only markers that ride on the character grow with it. A door handle stays where it is.
pub(super) fn scale_markers(table: &mut dyn TableLike, factor: f32) {
    for marker in tables(table.get_mut("markers")).into_iter().filter(|marker| marker.contains_key("joint")) {
        scale(marker.get_mut("position"), factor);
    }
}

/// To a tenth of a millimetre.
fn scale(lengths: Option<&mut Item>, factor: f32) {
    for value in lengths.and_then(Item::as_array_mut).into_iter().flat_map(|array| array.iter_mut()) {
        if let Some(length) = value.as_float().or(value.as_integer().map(|whole| whole as f64)) {
            replace(value, number((length as f32 * factor * 1e4).round() / 1e4));
        }
    }
}
