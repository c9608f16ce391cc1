//! A USD stage as a scene: its skeletons' joints, and the prims that lead to skeletons and meshes.

use std::collections::HashMap;

use glam::Affine3A;
use openusd::usd::{Prim, PrimPredicate, Stage};
use rigcast_anim::{Axis, Hints, Joint, JointKind, Scene, Skeleton, Transform};

use super::layers::Layers;
use super::values::{self, explain, get, matrices, words};
use super::{animation_read, mesh_read};
use crate::asset::{Loaded, Original};
use crate::characters::Skin;
use crate::error::{Fallible, excerpt};
use crate::geometry::inverse_or_identity;
use crate::source::Source;
use crate::{limits, names};

const THREAD: &str = "usd-reader";
/// Room for `openusd` to recurse to the limit of depth, in a build that is not optimised.
const STACK_BYTES: usize = 256 << 20;

/// One `Skeleton` prim.
pub struct Rig {
    pub prim: Prim,
    /// Its joints in the file's order, as joints of the scene, and the same by path.
    pub joints: Vec<usize>,
    pub by_path: HashMap<String, usize>,
    /// Each joint's matrix to the world when meshes were bound.
    pub binds: HashMap<usize, Affine3A>,
}

#[derive(Default)]
pub struct Prims {
    pub rigs: Vec<Rig>,
    pub meshes: Vec<(Prim, usize)>,
    pub animations: Vec<Prim>,
    /// The prims that became nodes.
    pub nodes: Vec<(Prim, usize)>,
}

impl Prims {
    pub fn rig_of(&self, mesh: &Prim) -> Option<&Rig> {
        let bound = values::bound(mesh, "skel:skeleton")?;
        self.rigs.iter().find(|rig| rig.prim.path() == bound.path())
    }
}

pub fn read(bytes: &[u8], source: &mut Source) -> Fallible<Loaded> {
    // `openusd` panics on some bad indices in a crate file. That becomes an error below, with no report of a crash.
    static QUIET: std::sync::Once = std::sync::Once::new();
    QUIET.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let in_openusd = panic.location().is_some_and(|place| place.file().contains("openusd"));
            if !(in_openusd && std::thread::current().name() == Some(THREAD)) {
                report(panic);
            }
        }));
    });
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .name(THREAD.into())
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || open(bytes, source));
        let result = thread.map_err(|error| format!("no thread could be started to read it: {error}"))?.join();
        result.unwrap_or_else(|_| Err("this USD file is damaged; export it again".into()))
    })
}

fn open(bytes: &[u8], source: &mut Source) -> Fallible<Loaded> {
    let (layers, name) = Layers::new(bytes, source)?;
    let loaded = Stage::builder().resolver(layers.clone()).open(&name).map_err(explain).and_then(|stage| {
        let loaded = load(&stage, &layers, source)?;
        // A layer or a reference that is missing may be the very clip or skeleton.
        stage.composition_errors().first().map_or(Ok(loaded), |error| Err(explain(error)))
    });
    let loaded = loaded.map_err(|cause| layers.syntax_error().unwrap_or(cause));
    let mut files = layers.0.borrow_mut();
    source.side_files.append(&mut files.side_files);
    source.side_files.sort();
    source.side_files.dedup();
    files.faults.first().cloned().map_or(loaded, Err)
}

fn load(stage: &Stage, layers: &Layers, source: &mut Source) -> Fallible<Loaded> {
    let mut paths = Vec::new();
    stage.traverse(PrimPredicate::DEFAULT_PROXIES, |path| paths.push(path.clone())).map_err(explain)?;
    let (mut prims, mut skeleton, mut nodes) = (Prims::default(), Skeleton::default(), HashMap::new());
    for prim in paths.into_iter().map(|path| stage.prim(path)) {
        let about = |cause: String| format!("<{}>: {cause}", prim.path().as_str());
        match values::type_of(&prim).as_str() {
            "SkelAnimation" => prims.animations.push(prim),
            "Mesh" => {
                let node = node(&prim, &mut prims, &mut skeleton, &mut nodes).map_err(about)?;
                prims.meshes.push((prim, node));
            }
            "Skeleton" => {
                let node = node(&prim, &mut prims, &mut skeleton, &mut nodes).map_err(about)?;
                prims.rigs.push(rig(&prim, node, &mut skeleton, source).map_err(about)?);
            }
            _ => {}
        }
    }
    if let Some(animation) = prims.animations.first().filter(|_| prims.rigs.is_empty()) {
        source.warn(
            "the file holds a clip but no skeleton, so the clip's first frame stands in for the rest pose".into(),
        );
        prims.rigs.push(rig_of_animation(animation, &mut skeleton)?);
    }

    let setting = |name: &str| stage.stage_metadata(name).ok().flatten();
    let up = if words(setting("upAxis")) == ["Z"] { Axis::Z } else { Axis::Y };
    let unit = values::numbers(setting("metersPerUnit").as_ref()).pop().filter(|unit| (1e-9..1e9).contains(unit));
    let hints = Hints { up: Some(up), unit: Some(unit.unwrap_or(0.01) as f32), ..Hints::default() };
    let mut scene = Scene { skeleton, hints, ..Scene::default() };
    if source.options.clips {
        scene.clips = animation_read::clips(stage, &prims, &scene.skeleton, source)?;
    }
    if source.options.meshes {
        (scene.meshes, scene.materials) = mesh_read::meshes(&prims, layers, source)?;
    }
    let skin = |rig: &Rig| {
        let is_bound = |(mesh, _): &&(Prim, usize)| prims.rig_of(mesh).is_some_and(|own| std::ptr::eq(own, rig));
        Skin {
            joints: rig.joints.clone(),
            meshes: prims.meshes.iter().filter(is_bound).map(|(_, node)| *node).collect(),
        }
    };
    let paths = prims.rigs.iter().flat_map(|rig| &rig.by_path).map(|(path, &joint)| (joint, path.clone()));
    let original = Original::Usd(std::sync::Arc::new(paths.collect()));
    Ok(Loaded { scene, skins: prims.rigs.iter().map(skin).collect(), original, nodes: None })
}

/// A prim's node, made with those above it if need be.
fn node(
    prim: &Prim,
    prims: &mut Prims,
    skeleton: &mut Skeleton,
    known: &mut HashMap<String, usize>,
) -> Fallible<usize> {
    let (mut parent, line) = (None, values::ancestors_and_self(prim).collect::<Vec<_>>());
    limits::check("levels of nested prims", line.len(), limits::DEPTH)?;
    limits::check("nodes", skeleton.len(), limits::JOINTS)?;
    for prim in line.into_iter().rev() {
        if !known.contains_key(prim.path().as_str()) {
            let resets = words(get(&prim, "xformOpOrder")?).iter().any(|op| op == "!resetXformStack!");
            let rest = Transform::from_affine(values::local_matrix(&prim, &values::transform_ops(&prim)?, None)?);
            let joint = Joint {
                name: values::name_of(&prim),
                parent: parent.filter(|_| !resets),
                rest,
                kind: JointKind::Other,
            };
            let node = skeleton.push(joint);
            known.insert(prim.path().as_str().to_owned(), node);
            prims.nodes.push((prim.clone(), node));
        }
        parent = known.get(prim.path().as_str()).copied();
    }
    Ok(parent.unwrap_or_default())
}

/// Adds a prim's `joints` below `holder`, at the identity. A joint's parent is the nearest listed
/// path above its own.
fn add_joints(prim: &Prim, holder: Option<usize>, skeleton: &mut Skeleton) -> Fallible<Rig> {
    let (paths, labels) = (words(get(prim, "joints")?), words(get(prim, "jointNames")?));
    limits::check("nodes", skeleton.len() + paths.len(), limits::JOINTS)?;
    let mut rig =
        Rig { prim: prim.clone(), joints: vec![0; paths.len()], by_path: HashMap::new(), binds: HashMap::new() };
    let depth = |joint: &usize| paths[*joint].matches('/').count();
    let mut order: Vec<usize> = (0..paths.len()).collect();
    let places: HashMap<&str, usize> = paths.iter().map(String::as_str).zip(0..).collect();
    let above = |path: &'_ str| path.rmatch_indices('/').find_map(|(end, _)| places.get(&path[..end]).copied());
    limits::check("levels of nested joints", order.iter().map(depth).max().unwrap_or_default(), limits::DEPTH)?;
    if order.iter().any(|&joint| above(&paths[joint]) > Some(joint)) {
        order.sort_by_key(depth);
    }
    for joint in order {
        let (path, parent) = (&paths[joint], above(&paths[joint]).map(|parent| rig.joints[parent]));
        let element = path.rsplit('/').next().unwrap_or(path);
        // A label is the name only where the path was made from it, so that writing gives the same path.
        let label =
            labels.get(joint).filter(|label| !label.is_empty() && element.starts_with(&names::identifier(label)));
        let name = label.map_or(element, String::as_str).to_owned();
        rig.joints[joint] =
            skeleton.push(Joint { name, parent: parent.or(holder), rest: Transform::IDENTITY, kind: JointKind::Bone });
        if rig.by_path.insert(path.clone(), rig.joints[joint]).is_some() {
            return Err(format!("the joint \"{}\" is listed twice", excerpt(path)));
        }
    }
    Ok(rig)
}

fn rig(prim: &Prim, node: usize, skeleton: &mut Skeleton, source: &mut Source) -> Fallible<Rig> {
    let mut rig = add_joints(prim, Some(node), skeleton)?;
    let (rests, binds) = (matrices(prim, "restTransforms")?, matrices(prim, "bindTransforms")?);
    let count = rig.joints.len();
    if binds.len() == count {
        rig.binds = rig.joints.iter().copied().zip(binds).collect();
    }
    if rests.len() == count {
        rig.joints.iter().zip(rests).for_each(|(&joint, rest)| skeleton.set_rest(joint, Transform::from_affine(rest)));
    } else if rig.binds.is_empty() {
        return Err(format!("neither restTransforms nor bindTransforms has one matrix for each of its {count} joints"));
    } else {
        source.warn(format!("<{}> has no full restTransforms, so it rests in its bind pose", prim.path().as_str()));
        let holder = skeleton.rest_world()[node];
        for &joint in &rig.joints {
            let parent = skeleton.parent(joint).and_then(|parent| rig.binds.get(&parent)).unwrap_or(&holder);
            skeleton.set_rest(joint, Transform::from_affine(inverse_or_identity(*parent) * rig.binds[&joint]));
        }
    }
    if rig.binds.is_empty() {
        let world = skeleton.rest_world();
        rig.binds = rig.joints.iter().map(|&joint| (joint, world[joint])).collect();
    }
    Ok(rig)
}

fn rig_of_animation(animation: &Prim, skeleton: &mut Skeleton) -> Fallible<Rig> {
    let rig = add_joints(animation, None, skeleton)?;
    let (rotations, scales) = (values::list(animation, "rotations")?, values::list(animation, "scales")?);
    for (at, (&joint, translation)) in rig.joints.iter().zip(values::list(animation, "translations")?).enumerate() {
        let rotation = rotations.get(at).copied().map_or_else(Default::default, values::rotation);
        let scale = scales.get(at).copied().unwrap_or([1.0; 3]).into();
        skeleton.set_rest(joint, Transform { translation: translation.into(), rotation, scale });
    }
    Ok(rig)
}
