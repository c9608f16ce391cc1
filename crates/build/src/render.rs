//! Makes a job's file of its solves.

use std::collections::BTreeMap;

use rigcast_anim::Clip;
use rigcast_config::{Additive, Diagnostic, Diagnostics};
use rigcast_formats::{Format, Written};
use rigcast_retarget::bake::make_additive;
use serde_json::json;

use crate::memory::catch_panic;
use crate::plan::Holds;
use crate::solve::Solution;
use crate::write::write;
use crate::{BoundRig, Engine, Job, Solve};

impl Engine {
    /// A job's file, in memory: in its own format and with its rule's `mesh`, unless others are given.
    pub fn render(&self, job: &Job, format: Option<Format>, mesh: Option<bool>) -> Result<Vec<u8>, Diagnostics> {
        if !job.errors.is_empty() {
            return Err(Diagnostics(job.errors.clone()));
        }
        let mut solutions = Vec::new();
        for solve in &job.solves {
            solutions.extend(self.solution(solve)?);
        }
        Ok(self.write(job, solutions, format, mesh)?.bytes)
    }

    pub(crate) fn write(
        &self,
        job: &Job,
        solutions: Vec<Solution>,
        format: Option<Format>,
        mesh: Option<bool>,
    ) -> Result<Written, Diagnostics> {
        let export = &job.export;
        if export.holds == Holds::Events && format.is_none() {
            return Ok(Written { bytes: events_file(job, &solutions), warnings: Vec::new() });
        }
        let (format, mesh) = (format.unwrap_or(export.format), mesh.unwrap_or(export.mesh));
        let rig = export.rig.as_ref().ok_or_else(|| Diagnostics(job.errors.clone()))?;
        let target = rig.bound(&export.workspace, &self.assets, export.add_root)?;
        catch_panic(&job.output, || {
            let mut parts = Vec::new();
            for ((solution, solve), name) in solutions.into_iter().zip(&job.solves).zip(job.clip_names()) {
                let (mut clip, events) = (Clip { name, ..solution.clip }, &solution.events);
                if let Some(millimetres) = solve.resolved.settings.max_error_mm {
                    let (scene, unit) = (&target.asset.scene, target.character.spec().unit);
                    clip = clip.reduced(&scene.skeleton, &scene.meshes, unit, millimetres / 1000.0);
                }
                if let Some(additive) = &solve.resolved.settings.edits.additive {
                    subtract(&mut clip, additive, &target, solve)?;
                }
                if format != Format::Bvh {
                    let mut curves: Vec<_> = events.curves(clip.fps).collect();
                    curves.retain(|curve| clip.curves.iter().all(|own| own.name != curve.name));
                    clip.curves.extend(curves);
                }
                parts.push((Solution { clip, ..solution }, &**solve));
            }
            let composed = match export.holds {
                Holds::Prop(listed) => self.compose_prop(&target, parts.remove(0), listed, mesh)?,
                _ => self.compose(&target, parts, format, mesh)?,
            };
            Ok(write(format, &composed, mesh, provenance(job)).map_err(|error| error.in_file(&job.output))?)
        })
    }
}

fn subtract(clip: &mut Clip, additive: &Additive, target: &BoundRig, solve: &Solve) -> Result<(), Diagnostic> {
    let (character, times) = (&target.character, clip.timeline().sample_times());
    let reference = match additive.frame {
        Some(frame) => {
            let Some(&time) = times.get(frame) else {
                let message = format!("{} has no frame {frame}: its frames are 0 to {}", solve.clip, times.len() - 1);
                return Err(solve.resolved.place(Diagnostic::error(message), &["additive".into(), "frame".into()]));
            };
            for track in clip.curves.iter_mut().map(|curve| &mut curve.track) {
                let reference = track.sample(time);
                track.values.iter_mut().for_each(|value| *value -= reference);
            }
            clip.pose_at(character.skeleton(), time)
        }
        None => {
            character.posed(&additive.pose.as_ref().and_then(|name| character.pose_named(name)).unwrap_or_default())
        }
    };
    make_additive(clip, character.skeleton(), &reference);
    Ok(())
}

fn events_file(job: &Job, solutions: &[Solution]) -> Vec<u8> {
    let mut events = Vec::new();
    for (solution, clip) in solutions.iter().zip(job.clip_names()) {
        let own = solution.events.list.iter();
        events.extend(
            own.map(
                |event| json!({ "name": event.name, "chain": event.chain, "seconds": event.seconds, "clip": clip }),
            ),
        );
    }
    format!("{:#}\n", json!({ "events": events })).into_bytes()
}

/// Only what the job's key covers: anything else would make equal keys give unequal bytes.
fn provenance(job: &Job) -> BTreeMap<String, String> {
    let mut info = BTreeMap::from([("key".to_owned(), job.key.to_string()), ("target".to_owned(), job.target.clone())]);
    if let [solve] = &job.solves[..] {
        info.insert("source".to_owned(), solve.source.clone());
    }
    info.extend(job.keys.iter().map(|(input, key)| (format!("key_{input:?}").to_lowercase(), key.to_string())));
    info
}
