//! Carries into a glTF target's own document the meshes and skins that were added to its scene, or taken from it.

use rigcast_anim::{JointKind, Mesh};

use super::builder::Builder;
use super::document::{items, remove};
use super::template::{Template, add_to_scene};
use super::{from_scene, material_write};
use crate::Asset;
use crate::images::{Layout, convert_materials};

impl Template {
    pub fn take_edits(&mut self, target: &Asset, mesh: bool) {
        for &node in &target.hidden_nodes {
            ["mesh", "skin", "weights"].into_iter().for_each(|key| _ = remove(&mut self.json["nodes"][node], key));
            self.morphs.remove(&node);
        }
        let (scene, is_added) = (&target.scene, |joint: usize| target.nodes[joint].is_none());
        // The document has skins for its own bones already, and for a root that was put above them.
        let mut skeleton = scene.skeleton.clone();
        for own in (0..skeleton.len()).filter(|&joint| !is_added(joint)) {
            [Some(own), skeleton.parent(own)]
                .into_iter()
                .flatten()
                .for_each(|joint| skeleton.set_kind(joint, JointKind::Other));
        }
        let mut meshes: Vec<Mesh> = scene.meshes.iter().filter(|own| mesh && is_added(own.node)).cloned().collect();
        if meshes.is_empty() && skeleton.joints().iter().all(|joint| joint.kind == JointKind::Other) {
            return;
        }
        let (first_material, mut used) = (items(&self.json["materials"]).len(), Vec::new());
        for material in meshes.iter_mut().flat_map(|mesh| &mut mesh.material) {
            let place = used.iter().position(|known| known == material).unwrap_or(used.len());
            used.extend((place == used.len()).then_some(*material));
            *material = first_material + place;
        }
        let materials: Vec<_> = used.into_iter().map(|material| scene.materials[material].clone()).collect();
        let (converted, mut roots) = (convert_materials(&materials, Layout::Packed), Vec::new());
        let mut data = Builder::after(&self.json, &self.bin);
        from_scene::add_meshes(&skeleton, &meshes, &self.nodes, &mut roots, &mut self.json, &mut data);
        roots.into_iter().for_each(|node| add_to_scene(&mut self.json, node));
        material_write::write(&converted.materials, &mut self.json, &mut data);
        data.finish(&mut self.json, &mut self.bin);
        self.warnings.extend(converted.warnings);
    }
}
