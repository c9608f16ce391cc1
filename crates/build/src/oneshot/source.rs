//! Finds the rig, rest pose and map of one source file of a one-shot retarget.

use std::path::Path;
use std::sync::Arc;

use rigcast_anim::{Clip, Scene, Skeleton, Transform};
use rigcast_autorig::{adapt, auto_map};
use rigcast_config::{Diagnostic, Diagnostics, Document, MapDoc};
use rigcast_formats::Asset;
use rigcast_rig::{RigSpec, find_joint};

use super::Retarget;
use super::documents::{Documents, WithNotes, detect_rig, detected_rig_document, read, source_rig_name, warnings};
use crate::plan::{ParsedFile, Source};
use crate::rest::{borrowed_rest, rekeyed};

const RIG_FLAG: &str = "--source-rig";

pub(super) struct SourceAsset {
    pub file: ParsedFile,
    /// `None` where the request gives a rig, or a rest pose to detect it in.
    detected: Option<WithNotes<RigSpec>>,
}

impl SourceAsset {
    /// Does all that needs no target, so that it can run while the target is read.
    pub fn read(path: &Path, request: &Retarget) -> Result<Self, Diagnostics> {
        Ok(Self::of(read(path, &request.read)?, request))
    }

    pub fn of(file: ParsedFile, request: &Retarget) -> Self {
        let is_plain = request.source_rig.is_none() && request.rest.is_none() && request.rest_frame.is_none();
        let detected = is_plain.then(|| detect_rig(&file.asset.scene, &file.name, RIG_FLAG));
        Self { file, detected }
    }
}

impl Documents {
    /// `first_take` is the first of the clips that are to be retargeted.
    pub fn source(&self, request: &Retarget, source: SourceAsset, first_take: usize) -> WithNotes<Source> {
        let SourceAsset { mut file, detected } = source;
        let mut diagnostics: Vec<Diagnostic> = warnings(&file.asset.warnings, &file.name).collect();
        let stated_rest = self.stated_rest(request, &file, first_take)?;
        let has_stated_rest = stated_rest.is_some();
        if let Some(skeleton) = stated_rest {
            let Scene { skeleton: own, clips, hints, .. } = file.asset.scene;
            let clips = clips.iter().map(|clip| rekeyed(clip, &own, &skeleton)).collect();
            file.asset = Asset::from_scene(Scene { skeleton, clips, hints, ..Scene::default() });
        }

        let (mut spec, notes) = detected.unwrap_or_else(|| self.rig_in(&file.asset.scene, &file.name))?;
        diagnostics.extend(notes);
        let rig = match &self.source_rig {
            // The pose that the user states wins over that of the rig's asset.
            Some(given) if has_stated_rest => self.planner.source_rig(&given.document, None),
            Some(given) => given.clone(),
            None => {
                let document = detected_rig_document(&file.name, &source_rig_name(&self.planner), spec.clone());
                self.planner.source_rig(&Arc::new(document), None)
            }
        };
        if let Some(adapted) = self.source_rig.as_ref().and_then(|_| adapt(&spec, &file.asset.scene.skeleton)) {
            diagnostics.extend(warnings(&adapted.warnings, &file.name));
            spec = adapted.rig;
        }
        let map = self.map_from(&rig.document.name, &spec, &file.name)?;
        Ok((Source { file, rig, spec, map }, diagnostics))
    }

    /// The given source rig, or else the one that is detected in `scene`.
    fn rig_in(&self, scene: &Scene, file: &str) -> WithNotes<RigSpec> {
        let given = self.source_rig.as_ref().and_then(|rig| rig.spec());
        given.map_or_else(|| detect_rig(scene, file, RIG_FLAG), |spec| Ok((spec.clone(), Vec::new())))
    }

    /// The given map, whichever rigs it names, or else the automatic one.
    fn map_from(&self, source_name: &str, source: &RigSpec, file: &str) -> Result<Document<MapDoc>, Diagnostic> {
        let target = &self.planner.target;
        let between = |spec| MapDoc { source: source_name.to_owned(), target: target.document.name.clone(), spec };
        if let Some(mut given) = self.map.clone() {
            given.value = given.value.take().map(|map| between(map.spec));
            return Ok(given);
        }
        let spec = auto_map(source, target.spec().expect("a target with errors is refused")).map_err(|why| {
            let error = Diagnostic::error(format!("it cannot go onto {}: {why}", target.document.file));
            error.in_file(file).with_help("pass a map file with --map")
        })?;
        Ok(Document::implied(&target.document.file, "auto", between(spec)))
    }

    /// The source's skeleton in the pose that `--rest` and `--rest-frame` give.
    fn stated_rest(
        &self,
        request: &Retarget,
        source: &ParsedFile,
        first_take: usize,
    ) -> Result<Option<Skeleton>, Diagnostics> {
        let (donor_file, take) = self.rest.as_ref().map_or((source, first_take), |rest| (rest, 0));
        let donor = &donor_file.asset.scene;
        let error = |message: String| Diagnostics::from(Diagnostic::error(message).in_file(&donor_file.name));
        let pose = match request.rest_frame {
            None if self.rest.is_none() => return Ok(None),
            None => donor.skeleton.rest_pose(),
            Some(frame) => pose_at_frame(&donor.skeleton, donor.clips.get(take), frame).map_err(error)?,
        };
        let (spec, _) = self.rig_in(donor, &donor_file.name)?;
        let pelvis = adapt(&spec, &donor.skeleton).map_or(spec.pelvis, |adapted| adapted.rig.pelvis);
        let rested = find_joint(&donor.skeleton, &pelvis)
            .and_then(|pelvis| borrowed_rest(&source.asset.scene.skeleton, &donor.skeleton, &pose, pelvis));
        let file = &source.name;
        rested.map(Some).ok_or_else(|| {
            error(format!(
                "its joints differ from those of {file}, in their names or their axes, so it cannot lend its pose"
            ))
        })
    }
}

fn pose_at_frame(skeleton: &Skeleton, clip: Option<&Clip>, frame: usize) -> Result<Vec<Transform>, String> {
    let clip = clip.ok_or("it holds no clip to take a frame from")?;
    let times = clip.timeline().sample_times();
    let time =
        times.get(frame).ok_or_else(|| format!("it has no frame {frame}: its frames are 0 to {}", times.len() - 1))?;
    Ok(clip.pose_at(skeleton, *time))
}
