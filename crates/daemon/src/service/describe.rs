//! What documents say, for an editor.

use std::collections::BTreeMap;

use rigcast_anim::Space;
use rigcast_config::{Kind, Workspace};
use rigcast_proto::v1::*;
use rigcast_rig::MapSpec;
use rigcast_workspace::{JointRow, RigDescription, describe_document, describe_map, describe_rig, names_of, text_of};
use tonic::Status;

use super::characters::{self, Meshes};
use super::editing::{Editing, refused};
use super::non_empty;
use super::scene::variant_name;
use crate::paging::page;
use crate::wire::{many_diagnostics, truncated};

const KINDS: [(DocumentKind, Kind); 6] = [
    (DocumentKind::Workspace, Kind::Manifest),
    (DocumentKind::Rig, Kind::Rig),
    (DocumentKind::Map, Kind::Map),
    (DocumentKind::Stack, Kind::Stack),
    (DocumentKind::ExportRule, Kind::Export),
    (DocumentKind::Clip, Kind::Clip),
];

pub fn documents(workspace: &Workspace, request: ListDocumentsRequest) -> ListDocumentsResponse {
    let kinds = KINDS.into_iter().filter(|(kind, _)| request.kind == 0 || request.kind == *kind as i32);
    let named = kinds.flat_map(|(sent, kind)| {
        names_of(workspace, kind).into_iter().map(move |name| (kind.file(name), (sent, name)))
    });
    let sorted: BTreeMap<String, (DocumentKind, &str)> = named.collect();
    let documents = sorted.iter().map(|(path, &(kind, name))| {
        let built_in = text_of(workspace, path).is_none();
        (path, Document { path: path.clone(), kind: kind.into(), name: name.to_owned(), built_in })
    });
    let (documents, next_page_token) = page(request.page, documents);
    ListDocumentsResponse { documents, next_page_token }
}

pub fn schema(kind: DocumentKind) -> Result<GetSchemaResponse, Status> {
    let found = KINDS.into_iter().find(|(known, _)| *known == kind);
    let (_, kind) = found.ok_or_else(|| Status::invalid_argument("name a `kind` of document"))?;
    Ok(GetSchemaResponse { json: kind.schema().to_string() })
}

pub fn document(editing: &Editing, path: &str) -> Result<DescribeDocumentResponse, Status> {
    let described = describe_document(&editing.workspace, path);
    let (json, problems) =
        described.ok_or_else(|| Status::not_found(truncated(&format!("there is no document {path}"))))?;
    let json = json.map(|json| json.to_string()).unwrap_or_default();
    Ok(DescribeDocumentResponse { json, diagnostics: many_diagnostics(&problems) })
}

pub fn map(editing: &Editing, request: &DescribeMapRequest) -> Result<DescribeMapResponse, Status> {
    let (source, target) = (editing.rig(&request.source)?, editing.rig(&request.target)?);
    let map = describe_map(&editing.project(), source, target, non_empty(&request.map)).map_err(refused)?;
    let pair = |[source, target]: [Option<String>; 2]| ChainPair {
        source: source.unwrap_or_default(),
        target: target.unwrap_or_default(),
    };
    Ok(DescribeMapResponse {
        file: map.file,
        automatic: map.automatic,
        source_pose: map.spec.source_pose,
        target_pose: map.spec.target_pose,
        chains: map.chains.into_iter().map(pair).collect(),
        diagnostics: many_diagnostics(&map.diagnostics),
    })
}

pub fn rig(editing: &Editing, meshes: &Meshes, request: &DescribeRigRequest) -> Result<DescribeRigResponse, Status> {
    let (name, asset) = (editing.rig(&request.rig)?, editing.asset(&request.asset)?);
    let (source, pose) =
        (non_empty(&request.source).map(|rig| editing.rig(rig)).transpose()?, non_empty(&request.pose));
    let rig = describe_rig(&editing.project(), name, asset.as_deref(), source, pose).map_err(refused)?;
    let (spec, bound) = (rig.spec.as_ref(), rig.character.as_ref());
    let space = spec.map_or(Space::MODEL, rigcast_rig::RigSpec::space);
    let is_sound = space.up.vector().dot(space.forward.vector()) == 0.0 && space.unit > 0.0;
    let character = Character {
        rig: name.to_owned(),
        asset: rig.asset_file.clone(),
        pose: Some(characters::pose(&rig.pose)),
        pose_name: pose.filter(|_| bound.is_some()).unwrap_or(MapSpec::REST).to_owned(),
        ..meshes.character(&rig.asset, bound, if is_sound { space } else { Space::MODEL })?
    };
    let role = |(name, required): &(String, bool)| {
        let holder = rig.joints.iter().find(|row| row.role.as_ref() == Some(name));
        Role { name: name.clone(), required: *required, joint: holder.map(|row| row.label.clone()).unwrap_or_default() }
    };
    let pose = |(name, maps): &(String, Vec<String>)| {
        let joints = spec.and_then(|spec| spec.poses.get(name)).into_iter().flat_map(|pose| pose.keys().cloned());
        RetargetPose { name: name.clone(), joints: joints.collect(), maps: maps.clone() }
    };
    Ok(DescribeRigResponse {
        file: rig.file.clone(),
        character: Some(character),
        joints: rig.joints.iter().map(joint).collect(),
        chains: chains(&rig),
        roles: rig.roles.iter().map(role).collect(),
        poses: rig.poses.iter().map(pose).collect(),
        body: rig.body.map(|body| body.to_string()).unwrap_or_default(),
        up: space.up.to_string(),
        forward: space.forward.to_string(),
        unit: space.unit,
        pelvis: spec.map(|spec| spec.pelvis.clone()).unwrap_or_default(),
        root: spec.and_then(|spec| spec.root.clone()).unwrap_or_default(),
        diagnostics: many_diagnostics(&rig.diagnostics),
    })
}

fn joint(row: &JointRow) -> Joint {
    Joint {
        name: row.label.clone(),
        index: row.index as u32,
        depth: row.depth as u32,
        chain: row.chain.clone().unwrap_or_default(),
        role: row.role.clone().unwrap_or_default(),
        uses: row.uses.clone(),
        retargeted: row.retargeted,
    }
}

fn chains(rig: &RigDescription) -> Vec<Chain> {
    let labels = rigcast_rig::joint_labels(&rig.asset.scene.skeleton);
    let chain = |(name, chain): (&String, &rigcast_rig::ChainSpec)| {
        let joints = rig.chains.get(name).into_iter().flatten().map(|&joint| labels[joint].clone()).collect();
        Chain { name: name.clone(), joints, goal: chain.goal, solver: variant_name(&chain.solver) }
    };
    rig.spec.iter().flat_map(|spec| &spec.chains).map(chain).collect()
}
