//! The pose commands, from the wire.

use std::path::Path;

use glam::{Quat, Vec3};
use rigcast_formats::limits;
use rigcast_proto::v1::pose_action::{self as asked, Action, import};
use rigcast_proto::v1::{self as wire, ExportPoseRequest};
use rigcast_workspace::{AlignBy, Change, Placement, PoseAction, Reference, Selection, export_pose};
use tonic::Status;

use super::editing::{Editing, refused};
use super::non_empty;

pub fn action(editing: &Editing, asked: &wire::PoseAction) -> Result<PoseAction, Status> {
    let missing = |what: &str| Status::invalid_argument(format!("a pose action has no {what}"));
    let owned = |text: &String| non_empty(text).map(str::to_owned);
    let reference = |other: &asked::Other| -> Result<Reference, Status> {
        Ok(Reference { rig: editing.rig(&other.rig)?.to_owned(), pose: owned(&other.pose) })
    };
    let selection = |chosen: &asked::Joints| -> Result<Selection, Status> {
        Ok(Selection { joints: within_joint_limit(&chosen.joints)?.to_vec(), children: chosen.children })
    };
    Ok(match asked.action.as_ref().ok_or_else(|| missing("action"))? {
        Action::Create(_) => PoseAction::Create,
        Action::Duplicate(to) => PoseAction::Duplicate { to: to.clone() },
        Action::Rename(to) => PoseAction::Rename { to: to.clone() },
        Action::Delete(_) => PoseAction::Delete,
        Action::Import(asked) => match asked.from.as_ref().ok_or_else(|| missing("file to import"))? {
            import::From::Text(text) => PoseAction::Paste { text: text.clone(), replace: asked.replace },
            import::From::File(file) => PoseAction::Import {
                file: editing.asset(file)?.ok_or_else(|| missing("file to import"))?,
                clip: owned(&asked.clip),
                frame: asked.frame as usize,
                replace: asked.replace,
            },
        },
        Action::Blend(asked) => PoseAction::Blend { share: asked.share, to: owned(&asked.to) },
        Action::Reset(joints) => PoseAction::Reset(selection(joints)?),
        Action::TPose(_) => PoseAction::TPose,
        Action::Match(other) => PoseAction::Match(reference(other)?),
        Action::Align(asked) => PoseAction::Align {
            with: reference(asked.to.as_ref().ok_or_else(|| missing("rig to align to"))?)?,
            by: match asked.by() {
                wire::AlignBy::Unspecified | wire::AlignBy::Direction => AlignBy::Direction,
                wire::AlignBy::LocalAxes => AlignBy::LocalAxes,
                wire::AlignBy::GlobalAxes => AlignBy::GlobalAxes,
                wire::AlignBy::Mesh => AlignBy::Mesh,
            },
            joints: asked.joints.as_ref().map(selection).transpose()?.unwrap_or_default(),
        },
        Action::Snap(asked) => PoseAction::SnapToGround { joint: owned(&asked.joint) },
        Action::Place(asked) => PoseAction::Place(placements(asked)?),
    })
}

/// Refuses more joints than a skeleton can have.
pub fn within_joint_limit(joints: &[String]) -> Result<&[String], Status> {
    let many = || Status::invalid_argument(format!("name at most {} joints", limits::JOINTS));
    Some(joints).filter(|joints| joints.len() <= limits::JOINTS).ok_or_else(many)
}

fn placements(asked: &asked::Place) -> Result<Vec<Placement>, Status> {
    let (joints, wire::Pose { rotations, translations, .. }) =
        (within_joint_limit(&asked.joints)?, asked.pose.clone().unwrap_or_default());
    if rotations.len() != 4 * joints.len() || ![0, 3 * joints.len()].contains(&translations.len()) {
        return Err(Status::invalid_argument(
            "each joint needs 4 numbers of `rotations`, and 3 or none of `translations`",
        ));
    }
    let placement = |(index, joint): (usize, &String)| {
        let rotation = glam::Vec4::from_slice(&rotations[4 * index..]).try_normalize().map(Quat::from_vec4);
        let translation = translations.get(3 * index..3 * index + 3).map(Vec3::from_slice);
        match rotation.filter(|_| translation.is_none_or(Vec3::is_finite)) {
            Some(rotation) => Ok(Placement { joint: joint.clone(), rotation, translation }),
            None => Err(Status::invalid_argument("numbers must be finite, and no rotation all zeros")),
        }
    };
    joints.iter().enumerate().map(placement).collect()
}

pub fn export(editing: &Editing, request: &ExportPoseRequest) -> Result<Vec<u8>, Status> {
    let (rig, asset) = (editing.rig(&request.rig)?, editing.asset(&request.asset)?);
    let name = format!("pose.{}", rigcast_config::safe_name(&request.format));
    let edits =
        export_pose(&editing.project(), rig, &request.pose, Path::new(&name), asset.as_deref()).map_err(refused)?;
    match edits.files.into_values().next() {
        Some(Change::Export(bytes)) => Ok(bytes),
        _ => Err(Status::internal("the pose gave no file")),
    }
}
