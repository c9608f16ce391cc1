//! The character of `rigcast live`: retargeters onto it for the skeletons that a stream shows, and the take at its end.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rigcast_anim::Scene;
use rigcast_autorig::auto_map;
use rigcast_config::{Diagnostic, Diagnostics, NameFilter, slashed};
use rigcast_formats::Asset;
use rigcast_retarget::Retargeter;
use rigcast_retarget::setup::export_setup;
use rigcast_rig::{Character, Problem};

use super::documents::{Documents, detect_rig, stack_spec};
use super::paths::{Destination, SourceFile};
use super::source::SourceAsset;
use super::{OneShot, Retarget, Retargeted};
use crate::BoundRig;
use crate::plan::ParsedFile;

pub struct LiveTarget<'a> {
    pub rig: Arc<BoundRig>,
    shot: OneShot<'a>,
}

impl<'a> LiveTarget<'a> {
    /// The request's `source` is only what messages call the stream. Also returns the warnings about the target.
    pub fn open(request: &'a Retarget) -> Result<(Self, Vec<Diagnostic>), Diagnostics> {
        let destination = Destination::new(request)?;
        let (documents, warnings) = Documents::load(request, &destination)?;
        let (rig, filter) = (documents.planner.bound_target()?, NameFilter::default());
        let shot = OneShot { request, documents, destination, filter, seen: Mutex::default(), done: Mutex::default() };
        Ok((Self { rig, shot }, warnings))
    }

    pub fn retargeter(&self, performer: &Scene) -> Result<Retargeter, Diagnostics> {
        let (request, target) = (self.shot.request, &self.rig.character);
        let failure = |problems: Vec<Problem>| Diagnostics(problems.iter().map(Diagnostic::from).collect());
        let (spec, _) = detect_rig(performer, &slashed(&request.source), "--source-rig")?;
        let source = Character::bind(&spec, &performer.skeleton, &[]).into_result().map_err(failure)?;
        let map = auto_map(&spec, target.spec()).map_err(|why| {
            Diagnostic::error(format!("a stream cannot go onto it: {why}")).in_file(slashed(&request.target))
        })?;
        let setup = export_setup(&source, None, target, &map, &stack_spec(request)?).into_result().map_err(failure)?;
        Ok(Retargeter::from_setup(&setup).map_err(|error| Diagnostic::error(error.to_string()))?)
    }

    /// Solves the take's one clip as a file's would be, with all of it in view, and writes it.
    pub fn record(self, take: Scene) -> Result<Retargeted, Diagnostics> {
        let (request, name) = (self.shot.request, take.clips[0].name.clone());
        let file = ParsedFile { name: slashed(&request.source), character: None, asset: Asset::from_scene(take) };
        let source = SourceFile { path: PathBuf::from(&file.name), name };
        self.shot.write_gathered(self.shot.retarget_file(&source, SourceAsset::of(file, request))?);
        self.shot.close()
    }
}
