//! A prim's attributes as plain numbers and words, whatever precision the file stores them in.

use glam::{Affine3A, DMat4, DQuat, DVec3, Quat};
use openusd::sdf::Value;
use openusd::usd::{Prim, TimeCode};
use rigcast_anim::Keyable;

use super::spline::Spline;
use crate::error::Fallible;
use crate::euler;

pub fn explain(error: impl std::fmt::Display) -> String {
    format!("the USD cannot be read: {error:#}").chars().filter(|c| !c.is_control()).take(400).collect()
}

/// An attribute's default value, or else its first sample.
pub fn get(prim: &Prim, name: &str) -> Fallible<Option<Value>> {
    match prim.attribute(name).get::<Value>().map_err(explain)? {
        None => at(prim, name, f64::MIN),
        found => Ok(found),
    }
}

pub fn at(prim: &Prim, name: &str, time: f64) -> Fallible<Option<Value>> {
    prim.attribute(name).get_at::<Value>(TimeCode::new(time)).map_err(explain)
}

pub fn type_of(prim: &Prim) -> String {
    prim.type_name().ok().flatten().map(|name| name.as_str().to_owned()).unwrap_or_default()
}

pub fn words(value: Option<Value>) -> Vec<String> {
    match value {
        Some(Value::Token(word)) => vec![word.as_str().into()],
        Some(Value::TokenVec(words)) => words.iter().map(|word| word.as_str().into()).collect(),
        Some(Value::String(word)) => vec![word],
        Some(Value::StringVec(words)) => words,
        _ => Vec::new(),
    }
}

/// Every component in a row; a quaternion's real part comes last, as in glam.
pub fn numbers(value: Option<&Value>) -> Vec<f64> {
    macro_rules! flat {
        ($items:expr, $($part:ident)*) => { $items.iter().flat_map(|item| [$(f64::from(item.$part)),*]).collect() };
    }
    match value.unwrap_or(&Value::None) {
        Value::Bool(flag) => vec![f64::from(*flag)],
        Value::Int(number) => vec![f64::from(*number)],
        Value::Int64(number) => vec![*number as f64],
        Value::Half(number) => vec![f64::from(*number)],
        Value::Float(number) => vec![f64::from(*number)],
        Value::Double(number) => vec![*number],
        Value::IntVec(items) => items.iter().map(|&item| item.into()).collect(),
        Value::HalfVec(items) => items.iter().map(|&item| item.into()).collect(),
        Value::FloatVec(items) => items.iter().map(|&item| item.into()).collect(),
        Value::DoubleVec(items) => items.clone(),
        Value::Vec2fVec(items) => flat!(items, x y),
        Value::Vec3h(item) => flat!([item], x y z),
        Value::Vec3f(item) => flat!([item], x y z),
        Value::Vec3d(item) => flat!([item], x y z),
        Value::Vec3hVec(items) => flat!(items, x y z),
        Value::Vec3fVec(items) => flat!(items, x y z),
        Value::Vec3dVec(items) => flat!(items, x y z),
        Value::Quath(item) => flat!([item], x y z w),
        Value::Quatf(item) => flat!([item], x y z w),
        Value::Quatd(item) => flat!([item], x y z w),
        Value::QuathVec(items) => flat!(items, x y z w),
        Value::QuatfVec(items) => flat!(items, x y z w),
        Value::QuatdVec(items) => flat!(items, x y z w),
        Value::Matrix4d(matrix) => matrix.0.into(),
        Value::Matrix4dVec(items) => items.iter().flat_map(|matrix| matrix.0).collect(),
        _ => Vec::new(),
    }
}

pub fn grouped<const N: usize>(value: Option<&Value>) -> Vec<[f32; N]> {
    numbers(value).as_chunks::<N>().0.iter().map(|group| group.map(|number| number as f32)).collect()
}

pub fn list<const N: usize>(prim: &Prim, name: &str) -> Fallible<Vec<[f32; N]>> {
    Ok(grouped(get(prim, name)?.as_ref()))
}

/// A negative index becomes one that is out of any range.
pub fn indices(prim: &Prim, name: &str) -> Fallible<Vec<usize>> {
    Ok(numbers(get(prim, name)?.as_ref())
        .into_iter()
        .map(|index| if index < 0.0 { usize::MAX } else { index as usize })
        .collect())
}

/// USD's rows are glam's columns.
pub fn matrices(prim: &Prim, name: &str) -> Fallible<Vec<Affine3A>> {
    Ok(list::<16>(prim, name)?.iter().map(|rows| Affine3A::from_mat4(glam::Mat4::from_cols_array(rows))).collect())
}

pub fn rotation(parts: [f32; 4]) -> Quat {
    Some(Quat::from_array(parts)).filter(|rotation| rotation.is_finite()).map_or(Quat::NAN, Quat::normalized)
}

/// The prim, then each one above it.
pub fn ancestors_and_self(prim: &Prim) -> impl Iterator<Item = Prim> {
    std::iter::successors(Some(prim.clone()), |prim| {
        Some(prim.stage().prim(prim.path().parent().filter(|parent| parent.as_str().len() > 1)?))
    })
}

pub fn targets(prim: &Prim, name: &str) -> Vec<Prim> {
    prim.relationship(name).targets().unwrap_or_default().into_iter().map(|path| prim.stage().prim(path)).collect()
}

/// The target of a relationship on the prim or, as bindings are inherited, on the nearest one above.
pub fn bound(prim: &Prim, name: &str) -> Option<Prim> {
    ancestors_and_self(prim).find_map(|holder| targets(&holder, name).into_iter().next())
}

pub fn name_of(prim: &Prim) -> String {
    let kept = match prim.custom_data() {
        Ok(Some(Value::Dictionary(mut data))) => words(data.remove(super::NAME_KEY)).pop(),
        _ => None,
    };
    kept.unwrap_or_else(|| prim.path().name().unwrap_or_default().to_owned())
}

/// The attributes that make a prim's transform, the outermost first, each with whether it is inverted.
pub fn transform_ops(prim: &Prim) -> Fallible<Vec<(String, bool)>> {
    let order = words(get(prim, "xformOpOrder")?);
    // A reset does away with the ops before it, as well as with the parent.
    let ops = order.rsplit(|op| op == "!resetXformStack!").next().unwrap_or_default().iter();
    Ok(ops.map(|op| op.strip_prefix("!invert!").map_or((op.clone(), false), |name| (name.into(), true))).collect())
}

pub fn local_matrix(prim: &Prim, ops: &[(String, bool)], time: Option<f64>) -> Fallible<Affine3A> {
    let mut matrix = DMat4::IDENTITY;
    for (name, inverted) in ops {
        let mut value = numbers(time.map_or_else(|| get(prim, name), |time| at(prim, name, time))?.as_ref());
        if let Some(spline) = (value.len() <= 1).then(|| Spline::of(prim, name)).flatten() {
            value = vec![spline.at(time.unwrap_or(f64::MIN))];
        }
        let kind = name.split(':').nth(1).unwrap_or_default();
        let axes: Vec<usize> =
            kind.bytes().filter_map(|letter| b"XYZ".iter().position(|&axis| axis == letter)).collect();
        let op = match (kind.trim_end_matches(['X', 'Y', 'Z']), &axes[..], &value[..]) {
            ("translate", [], &[x, y, z]) => DMat4::from_translation(DVec3::new(x, y, z)),
            ("translate", &[axis], &[by]) => DMat4::from_translation(DVec3::AXES[axis] * by),
            ("scale", [], &[x, y, z]) => DMat4::from_scale(DVec3::new(x, y, z)),
            ("scale", &[axis], &[by]) => DMat4::from_scale(DVec3::ONE + DVec3::AXES[axis] * (by - 1.0)),
            ("rotate", &[axis], &[degrees]) => DMat4::from_axis_angle(DVec3::AXES[axis], degrees.to_radians()),
            ("rotate", &[a, b, c], &[x, y, z]) => DMat4::from_quat(euler::to_rotation(DVec3::new(x, y, z), [c, b, a])),
            ("orient", [], &[x, y, z, w]) => DMat4::from_quat(DQuat::from_xyzw(x, y, z, w).normalize()),
            ("transform", [], rows) if rows.len() == 16 => DMat4::from_cols_slice(rows),
            _ => DMat4::IDENTITY,
        };
        matrix *= if *inverted { op.inverse() } else { op };
    }
    Ok(Affine3A::from_mat4(matrix.as_mat4()))
}
