//! Reads the assets that a document names outright: attachments, partners, props and ground.

use std::sync::Arc;

use rigcast_config::{Diagnostic, Location, Workspace};

use super::listing::no_such_file;
use super::planner::PlanningState;
use crate::asset_info::{AssetInfo, AssetRef, Contents};
use crate::index::Validation;

/// `written` is its path as it stands at `place`. Whether or not it is there, it is added to `read`, so that it is watched.
pub(super) fn read_named(
    workspace: &Workspace,
    written: &str,
    asset_ref: impl FnOnce(String) -> AssetRef,
    place: &Location,
    read: &mut Vec<(AssetRef, Arc<AssetInfo>)>,
    state: &mut PlanningState,
) -> Result<(AssetRef, Arc<Contents>), Vec<Diagnostic>> {
    let asset_ref = asset_ref(workspace.admit_input(written).map_err(|error| vec![error.at(place.clone())])?);
    let info = state.index.info(state.assets, workspace, &[(asset_ref.clone(), Validation::Stat)]).remove(0);
    read.push((asset_ref.clone(), info.clone()));
    match &info.contents {
        Ok(contents) => Ok((asset_ref, contents.clone())),
        Err(_) if info.stamp.is_none() => Err(vec![no_such_file(workspace, &asset_ref.file).at(place.clone())]),
        Err(errors) => Err(errors.clone()),
    }
}
