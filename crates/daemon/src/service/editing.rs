//! The workspace as one client's unsaved texts make it, and the names that a call may use in it.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use rigcast_build::{Engine, Plan};
use rigcast_config::{Overlay, Workspace};
use rigcast_workspace::Project;
use tonic::Status;

use super::{documents, workspace_file};
use crate::wire::truncated;

#[derive(Clone)]
pub struct Editing {
    pub engine: Arc<Engine>,
    /// Of the saved documents.
    pub plan: Arc<Plan>,
    pub workspace: Workspace,
    pub unsaved: Overlay,
}

impl Editing {
    pub fn new(engine: Arc<Engine>, unsaved: HashMap<String, String>) -> Result<Self, Status> {
        // The engine has a new plan before subscribers hear of its changes.
        let (plan, unsaved) = (engine.plan_with(&Overlay::new()), unsaved.into_iter().collect());
        documents::check_unsaved(&plan.workspace, &unsaved)?;
        Ok(Self { workspace: Workspace::clone(&plan.workspace).overlaid(&unsaved), engine, plan, unsaved })
    }

    pub fn project(&self) -> Project {
        Project::served(self.workspace.clone(), self.engine.clone(), self.plan.clone())
    }

    /// Actions take a path for a rig too, which no call may give.
    pub fn rig<'a>(&self, name: &'a str) -> Result<&'a str, Status> {
        self.workspace.rig(name).map(|_| name).map_err(|error| Status::not_found(truncated(&error.to_string())))
    }

    /// Returns `None` for an empty name.
    pub fn asset(&self, file: &str) -> Result<Option<PathBuf>, Status> {
        Ok(workspace_file(&self.plan, file)?.map(|file| self.workspace.path(&file)))
    }
}

pub fn refused(why: impl Display) -> Status {
    Status::failed_precondition(truncated(&why.to_string()))
}
