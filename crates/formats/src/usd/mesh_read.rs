//! Meshes with their skins and blend shapes.

use std::collections::HashMap;

use glam::{Affine3A, Vec2, Vec3};
use openusd::sdf::Value;
use openusd::usd::Prim;
use rigcast_anim::{Material, Mesh, MorphTarget, SkinBinding};

use super::layers::Layers;
use super::material_read::material;
use super::read::{Prims, Rig};
use super::values::{self, get, indices, list, words};
use crate::error::{Fallible, excerpt};
use crate::source::Source;
use crate::{bad_numbers, geometry, limits, uv_transforms};

pub fn meshes(prims: &Prims, layers: &Layers, source: &mut Source) -> Fallible<(Vec<Mesh>, Vec<Material>)> {
    let (mut meshes, mut materials, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    for (prim, node) in &prims.meshes {
        let about = |cause: String| format!("<{}>: {cause}", prim.path().as_str());
        let (whole, faces) = whole_mesh(prim, *node, prims.rig_of(prim)).map_err(about)?;
        let children = prim.children().unwrap_or_default().into_iter();
        let is_subset = |child: &Prim| {
            values::type_of(child) == "GeomSubset" && !values::targets(child, "material:binding").is_empty()
        };
        let holders: Vec<Prim> = std::iter::once(prim.clone()).chain(children.filter(is_subset)).collect();
        let mut owners = HashMap::new();
        for (number, subset) in holders.iter().enumerate().skip(1) {
            owners.extend(indices(subset, "indices")?.into_iter().map(|face| (face, number)));
        }
        for (number, holder) in holders.iter().enumerate() {
            let own = whole.triangles.iter().zip(&faces).filter(|(_, face)| owners.get(face).unwrap_or(&0) == &number);
            let material = values::bound(holder, "material:binding").map(|bound| {
                *known.entry(bound.path().as_str().to_owned()).or_insert_with(|| {
                    materials.push(material(&bound, prim, &uv_names(prim), layers, source));
                    materials.len() - 1
                })
            });
            let part = Mesh { triangles: own.map(|(triangle, _)| *triangle).collect(), material, ..whole.clone() };
            meshes.extend(geometry::without_loose_vertices(part));
        }
    }
    let materials = uv_transforms::bake(&mut meshes, materials);
    Ok((meshes, materials))
}

/// The primvars that hold texture coordinates, the main set first.
fn uv_names(mesh: &Prim) -> Vec<String> {
    const USUAL: [&str; 4] = ["primvars:st", "primvars:st0", "primvars:UVMap", "primvars:uv"];
    let is_uv = |name: &String| {
        let kind = mesh.attribute(name.as_str()).type_name().ok().flatten();
        name.starts_with("primvars:")
            && kind.is_some_and(|kind| kind.as_str().starts_with("texCoord2") || kind.as_str().starts_with("float2"))
    };
    let mut names: Vec<String> =
        mesh.property_names().unwrap_or_default().iter().map(|name| name.as_str().to_owned()).filter(is_uv).collect();
    names.sort_by_key(|name| (USUAL.iter().position(|usual| usual == name).unwrap_or(USUAL.len()), name.clone()));
    names.truncate(limits::UV_SETS);
    names
}

fn metadata(prim: &Prim, attribute: &str, key: &str) -> Option<Value> {
    prim.attribute(attribute).get_metadata::<Value>(key).ok().flatten()
}

/// Values that lie on points, faces or corners, perhaps through a list of indices.
struct Primvar<const N: usize> {
    values: Vec<[f32; N]>,
    indices: Vec<usize>,
    interpolation: String,
}

impl<const N: usize> Primvar<N> {
    /// The first of `names` that has values.
    fn find(prim: &Prim, names: &[&str]) -> Fallible<Option<Self>> {
        for name in names {
            let values = list(prim, name)?;
            if !values.is_empty() {
                let interpolation = words(metadata(prim, name, "interpolation")).pop().unwrap_or_default();
                return Ok(Some(Self { values, indices: indices(prim, &format!("{name}:indices"))?, interpolation }));
            }
        }
        Ok(None)
    }

    fn at(&self, point: usize, face: usize, corner: usize) -> [f32; N] {
        let element = match self.interpolation.as_str() {
            "faceVarying" => corner,
            "uniform" => face,
            "constant" => 0,
            _ => point,
        };
        let value = self.values.get(self.indices.get(element).copied().unwrap_or(element)).copied();
        value.filter(|value| value.iter().all(|part| part.is_finite())).unwrap_or([0.0; N])
    }
}

/// The mesh, and the face that each triangle came from.
fn whole_mesh(prim: &Prim, node: usize, rig: Option<&Rig>) -> Fallible<(Mesh, Vec<usize>)> {
    let (positions, corners) = (list::<3>(prim, "points")?, indices(prim, "faceVertexIndices")?);
    limits::check("vertices", positions.len(), limits::VERTICES)?;
    if let Some(point) = corners.iter().find(|&&point| point >= positions.len()) {
        return Err(format!(
            "the vertex index {} is out of range: there are {} points",
            *point as isize,
            positions.len()
        ));
    }
    let normals = Primvar::<3>::find(prim, &["primvars:normals", "normals"])?;
    let sets = uv_names(prim).into_iter().filter_map(|name| Primvar::<2>::find(prim, &[&name]).transpose());
    let sets: Vec<Primvar<2>> = sets.collect::<Fallible<_>>()?;
    let mut uvs = Vec::with_capacity(sets.len());
    let flipped = words(get(prim, "orientation")?) == ["leftHanded"];
    let mut mesh = Mesh { name: values::name_of(prim), node, ..Mesh::default() };
    let (mut welder, mut faces, mut start) = (geometry::Welder::default(), Vec::new(), 0usize);
    for (face, count) in indices(prim, "faceVertexCounts")?.into_iter().enumerate() {
        let end = start
            .checked_add(count)
            .filter(|&end| end <= corners.len())
            .ok_or("its faces need more corners than it has")?;
        for third in start + 2..end {
            let triangle = if flipped { [start, third, third - 1] } else { [start, third - 1, third] }.map(|corner| {
                let point = corners[corner];
                let normal = normals.as_ref().map(|normals| Vec3::from(normals.at(point, face, corner)));
                uvs.clear();
                uvs.extend(sets.iter().map(|set| set.at(point, face, corner)).map(|[u, v]| Vec2::new(u, 1.0 - v)));
                welder.vertex(&mut mesh, point, normal, &uvs)
            });
            mesh.triangles.push(triangle);
            faces.push(face);
        }
        start = end;
    }
    mesh.positions = welder.points.iter().map(|&point| positions[point].into()).collect();
    for (name, shape) in
        words(get(prim, "skel:blendShapes")?).into_iter().zip(values::targets(prim, "skel:blendShapeTargets"))
    {
        let (points, offsets) =
            (indices(&shape, "pointIndices")?, list::<3>(&shape, "offsets")?.into_iter().map(Vec3::from));
        let moved: HashMap<usize, Vec3> =
            offsets.enumerate().map(|(at, offset)| (*points.get(at).unwrap_or(&at), offset)).collect();
        let offsets = welder.points.iter().map(|point| moved.get(point).copied().unwrap_or_default()).collect();
        mesh.morphs.push(MorphTarget { name, offsets, weight: 0.0 });
    }
    rig.map_or(Ok(()), |rig| read_skin(prim, rig, &welder.points, &mut mesh))?;
    bad_numbers::check_mesh(&mut mesh).map(|()| (mesh, faces))
}

fn read_skin(prim: &Prim, rig: &Rig, points: &[usize], mesh: &mut Mesh) -> Fallible<()> {
    const SLOTS: &str = "primvars:skel:jointIndices";
    let holder = |name: &str| {
        values::ancestors_and_self(prim).find(|holder| get(holder, name).is_ok_and(|value| value.is_some()))
    };
    let Some(weighted) = holder(SLOTS) else { return Ok(()) };
    let (slots, weights) = (indices(&weighted, SLOTS)?, list::<1>(&weighted, "primvars:skel:jointWeights")?);
    let width = values::numbers(metadata(&weighted, SLOTS, "elementSize").as_ref())
        .pop()
        .map_or(1, |size| size as usize)
        .max(1);
    let joint = |path: String| {
        rig.by_path
            .get(&path)
            .copied()
            .ok_or_else(|| format!("its joint \"{}\" is not in its skeleton", excerpt(&path)))
    };
    let joints = match holder("skel:joints") {
        Some(holder) => words(get(&holder, "skel:joints")?).into_iter().map(joint).collect::<Fallible<_>>()?,
        None => rig.joints.clone(),
    };
    let to_world = values::matrices(&weighted, "primvars:skel:geomBindTransform")?.pop().unwrap_or(Affine3A::IDENTITY);
    let from_world = |joint: usize| geometry::inverse_or_identity(rig.binds.get(&joint).copied().unwrap_or_default());
    mesh.skin =
        joints.into_iter().map(|joint| SkinBinding { joint, mesh_to_joint: from_world(joint) * to_world }).collect();
    for &point in points.iter().filter(|_| !rig.joints.is_empty()) {
        // One set of weights for the whole mesh binds it rigidly.
        let start = if slots.len() == width { 0 } else { point.saturating_mul(width) };
        let range = start..start.saturating_add(width);
        let (slots, weights) =
            slots.get(range.clone()).zip(weights.get(range)).ok_or("it has fewer skin weights than points")?;
        geometry::push_weights(mesh, slots.iter().copied().zip(weights.as_flattened().iter().copied()))?;
    }
    Ok(())
}
