//! Puts into a target's file what else its clips' scenes hold: props, and the partners that are written with it.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rigcast_anim::{Clip, JointTracks, Scene, Track, Transform};
use rigcast_config::Diagnostics;
use rigcast_formats::{Asset, Format};

use crate::solve::{PropTracks, Solution};
use crate::{BoundRig, Engine, Solve};

/// The scale of a prop or a partner in the clips of its file that it has no part in. Zero would upset importers.
const ABSENT: f32 = 1e-4;

/// A file's contents, ready to be written.
pub(crate) struct Composed {
    pub target: BoundRig,
    pub clips: Vec<Clip>,
    pub warnings: Vec<String>,
}

/// Each added prop or partner by name, with its top node.
type Guests = HashMap<String, usize>;

impl Engine {
    fn add_prop(&self, scene: &mut Scene, prop: &PropTracks, solve: &Solve, mesh: bool) -> Result<usize, Diagnostics> {
        let node = scene.add_node(&prop.name, None, prop.tracks.sample(Transform::IDENTITY, 0.0));
        if mesh {
            scene.add_rigid_part(self.source_asset(solve)?.scene.rigid_part(prop.node), node);
        }
        Ok(node)
    }

    fn add_partner(scene: &mut Scene, name: &str, partner: &BoundRig, target: &BoundRig) -> usize {
        let [from, to] = [partner, target].map(|own| own.character.spec().space().file_to_model());
        let lift = Affine3A::from_translation(Vec3::Y * (target.character.floor() - partner.character.floor()));
        let node = scene.add_node(name, None, Transform::from_affine(to.inverse() * lift * from));
        scene.append(&partner.asset.scene, node);
        node
    }

    /// The solution's clip, with keys for its guests. Those that are new are added to the scene.
    fn add_guests(
        &self,
        (scene, guests): (&mut Scene, &mut Guests),
        target: &BoundRig,
        (solution, solve): (Solution, &Solve),
        mesh: bool,
    ) -> Result<(Clip, Vec<usize>), Diagnostics> {
        let mut keyed: Vec<(usize, Vec<JointTracks>)> = Vec::new();
        for prop in solution.props.iter().filter(|prop| !is_apart(prop, solve)) {
            // Two clips may each have a prop of one name that looks different.
            let key = format!("{} {}", prop.name, solve.file.contents.body);
            let node = guests.get(&key).map_or_else(|| self.add_prop(scene, prop, solve, mesh), |node| Ok(*node))?;
            guests.insert(key, node);
            keyed.push((node, vec![prop.tracks.clone()]));
        }
        for (member, clip) in solve.partners_within().zip(solution.partners) {
            let (partner, key) =
                (self.target_of(&member.solve)?, format!("{} {}", member.name, member.solve.target_rig().name));
            let node = *guests.entry(key).or_insert_with(|| Self::add_partner(scene, &member.name, &partner, target));
            keyed.push((node, std::iter::once(JointTracks::default()).chain(clip.joints).collect()));
        }
        let (mut clip, present) = (solution.clip, keyed.iter().map(|(node, _)| *node).collect());
        clip.joints.resize(scene.skeleton.len(), JointTracks::default());
        keyed.into_iter().for_each(|(node, tracks)| clip.joints[node..][..tracks.len()].clone_from_slice(&tracks));
        Ok((clip, present))
    }

    pub(crate) fn compose(
        &self,
        target: &BoundRig,
        parts: Vec<(Solution, &Solve)>,
        format: Format,
        mesh: bool,
    ) -> Result<Composed, Diagnostics> {
        let names = parts.iter().flat_map(|(solution, solve)| {
            let props = solution.props.iter().filter(|prop| !is_apart(prop, solve)).map(|prop| prop.name.clone());
            props.chain(solve.partners_within().map(|member| member.name.clone()))
        });
        let (names, character): (Vec<String>, _) = (names.collect(), target.character.clone());
        if names.is_empty() || matches!(format, Format::Bvh | Format::Vrma) {
            let left_out =
                |name: &String| format!("this format holds one skeleton and nothing else, so \"{name}\" is left out");
            let clips = parts.into_iter().map(|(solution, _)| solution.clip).collect();
            return Ok(Composed {
                target: BoundRig { asset: target.asset.clone(), character },
                clips,
                warnings: names.iter().map(left_out).collect(),
            });
        }
        let mut guests = Guests::new();
        let (asset, clips) = target.asset.edited(|scene| {
            parts
                .into_iter()
                .map(|part| self.add_guests((scene, &mut guests), target, part, mesh))
                .collect::<Result<Vec<_>, _>>()
        });
        let completed = |(mut clip, present): (Clip, Vec<usize>)| {
            clip.joints.resize(asset.scene.skeleton.len(), JointTracks::default());
            for &node in guests.values().filter(|node| !present.contains(node)) {
                clip.joints[node].scale = Some(Track::constant(Vec3::splat(ABSENT)));
            }
            clip
        };
        let clips = clips?.into_iter().map(completed).collect();
        Ok(Composed { target: BoundRig { asset: Arc::new(asset), character }, clips, warnings: Vec::new() })
    }

    /// The file of one of a clip's listed props.
    pub(crate) fn compose_prop(
        &self,
        target: &BoundRig,
        (solution, solve): (Solution, &Solve),
        listed: usize,
        mesh: bool,
    ) -> Result<Composed, Diagnostics> {
        let (mut asset, mut joints): (Asset, _) = (target.asset.emptied(), Vec::new());
        for prop in solution.props.iter().filter(|prop| prop.listed == Some(listed)) {
            self.add_prop(&mut asset.scene, prop, solve, mesh)?;
            joints.push(prop.tracks.clone());
        }
        let target = BoundRig { asset: Arc::new(asset), character: target.character.clone() };
        Ok(Composed { target, clips: vec![Clip { joints, curves: Vec::new(), ..solution.clip }], warnings: Vec::new() })
    }
}

fn is_apart(prop: &PropTracks, solve: &Solve) -> bool {
    prop.listed.is_some_and(|listed| solve.scene.props[listed].0.to.is_some())
}
