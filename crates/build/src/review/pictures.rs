//! Source beside target, as a contact sheet and a short film.

use rigcast_anim::Scene;
use rigcast_config::{Diagnostic, Diagnostics};
use rigcast_review::draw::{AnimatedModel, Model, SheetFrame, Shot, contact_sheet, film};

use super::{ClipReview, JobReview, Reviewer};

const SHEET_COLUMNS: usize = 6;
const FILM_SECONDS: f64 = 4.0;
const FILM_FPS: f64 = 15.0;

pub struct Pictures {
    /// PNG.
    pub sheet: Vec<u8>,
    /// GIF.
    pub film: Option<Vec<u8>>,
}

impl Reviewer<'_> {
    /// The sheet has the frame of the clip's worst finding, and the film plays the seconds around it.
    pub fn pictures(
        &self,
        review: &JobReview,
        clip: &ClipReview,
        shot: Shot,
        filmed: bool,
    ) -> Result<Pictures, Diagnostics> {
        let inputs = self.inputs(&clip.origin)?;
        let (motion, result) = (inputs.analysis.clip(), self.result(review, clip, &inputs)?);
        let sampling = clip.measured.sampling;
        let failures = review.failures().filter(|finding| finding.clip == clip.name && finding.worst.is_some());
        let worst = failures.max_by(|a, b| a.severity().total_cmp(&b.severity())).and_then(|finding| {
            let measure = clip
                .measured
                .measures
                .iter()
                .find(|measure| measure.check.name() == finding.check && measure.part == finding.part);
            Some(measure?.worst_frame(sampling))
        });

        let (source, target) = (&inputs.source, &inputs.target.character);
        // Sides are coloured by the rest pose, and a capture's own may be no pose at all.
        let mut skeleton = source.skeleton().clone();
        inputs.analysis.t_pose().into_iter().enumerate().for_each(|(joint, rest)| skeleton.set_rest(joint, rest));
        let Scene { meshes, materials, .. } = &inputs.source_asset.scene;
        let source_scene = Scene { skeleton, meshes: meshes.clone(), materials: materials.clone(), ..Scene::default() };
        let models = [
            Model::new(&source_scene, source.spec().space(), inputs.analysis.floor(), Some(source.pelvis())),
            Model::new(&inputs.target.asset.scene, target.spec().space(), target.floor(), Some(target.pelvis())),
        ];
        let actor = |model, clip, label: &str| AnimatedModel {
            model,
            clip: Some(clip),
            label: label.to_owned(),
            closeup: None,
        };
        let actors = [actor(&models[0], &motion, "source"), actor(&models[1], &result, "target")];
        let moment = |frame: usize| SheetFrame { frame, seconds: frame as f64 / sampling.fps };

        let mut frames: Vec<usize> =
            (0..SHEET_COLUMNS).map(|column| (2 * column + 1) * sampling.frames / (2 * SHEET_COLUMNS)).collect();
        if let Some(worst) = worst {
            frames[worst * SHEET_COLUMNS / sampling.frames] = worst;
        }
        frames.dedup();
        let failed =
            |error: &dyn std::fmt::Display| Diagnostic::error(format!("cannot draw {}: {error}", review.output));
        let sheet = contact_sheet(&actors, &frames.into_iter().map(moment).collect::<Vec<_>>(), shot)
            .png()
            .map_err(|error| failed(&error))?;
        let length = ((FILM_SECONDS * sampling.fps) as usize).clamp(1, sampling.frames);
        let first = worst.unwrap_or(0).saturating_sub(length / 2).min(sampling.frames - length);
        let moments: Vec<SheetFrame> =
            (first..first + length).step_by(((sampling.fps / FILM_FPS).round() as usize).max(1)).map(moment).collect();
        let film = filmed.then(|| film(&actors, &moments, shot)).transpose().map_err(|error| failed(&error))?;
        Ok(Pictures { sheet, film })
    }
}
