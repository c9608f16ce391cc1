//! What can be changed in one clip by hand, and those changes from the wire.

use glam::Vec3;
use rigcast_build::Solve;
use rigcast_build::scene::Scene;
use rigcast_proto::v1::direct::{self, Change};
use rigcast_proto::v1::{Adjustment, Direct, Directing, FrameRange, Handle, JobMotion, handle};
use rigcast_rig::{Character, Key, Part};
use rigcast_workspace::{BodyPart, Direction, Edits, adjustment_frames};
use serde_json::json;
use tonic::Status;

use super::editing::{Editing, refused};
use super::{non_empty, scene};
use crate::wire::{frame_range, truncated};

/// The most contacts of one chain that a call may give.
const MAX_RANGES: usize = 100_000;

fn limbs(character: &Character) -> impl Iterator<Item = &String> {
    character.spec().chains.iter().filter(|(_, chain)| chain.goal).map(|(name, _)| name)
}

fn handles(target: &Character) -> Vec<Handle> {
    let head = Part::Head.chain_name();
    let chains = limbs(target).chain(target.spec().chains.keys().filter(|name| **name == head));
    let ends =
        chains.filter_map(|chain| Some((*target.chain_joints(chain)?.last()?, handle::Part::Chain(chain.clone()))));
    let parts = ends.chain([(target.pelvis(), handle::Part::Joint("pelvis".into()))]);
    parts.map(|(joint, part)| Handle { index: joint as u32, part: Some(part) }).collect()
}

pub fn describe(solve: &Solve, scene: &Scene) -> Directing {
    let (edits, [first_frame, frame_step]) = (&solve.settings().edits, scene.analysis.source_clock());
    let own = edits.adjust.iter().enumerate().filter(|(_, spec)| spec.applies_to(&solve.target_rig().name));
    let adjustments = own.filter_map(|(index, spec)| {
        let (file, keys) = solve.written_at(&["adjust".into(), index.into()])?;
        let (frames, key_frames) = adjustment_frames(solve, spec);
        let subject = [&spec.chain, &spec.joint, &spec.op, &spec.look_at].into_iter().flatten().next()?;
        Some(Adjustment {
            index: index as u32,
            file: file.to_owned(),
            keys: keys.iter().map(Key::to_string).collect(),
            subject: truncated(subject),
            frames: Some(frame_range(frames)),
            key_frames: key_frames.into_iter().map(|frame| frame as u32).collect(),
        })
    });
    let cut = json!({
        "frames": solve.edit().frames,
        "find_loop": edits.find_loop,
        "close_loop": edits.close_loop,
        "straighten": edits.straighten,
        "start": edits.start,
    });
    Directing {
        first_frame,
        frame_step,
        last_frame: solve.take_length().0 as u32,
        cut: cut.to_string(),
        adjustments: adjustments.collect(),
        handles: handles(&scene.target.subject.character),
        limbs: limbs(&scene.source.subject.character).cloned().collect(),
    }
}

fn range(frames: Option<FrameRange>) -> Result<[usize; 2], Status> {
    let frames = frames.filter(|frames| frames.first <= frames.last);
    let frames =
        frames.ok_or_else(|| Status::invalid_argument("give a range whose first frame is not after its last"))?;
    Ok([frames.first as usize, frames.last as usize])
}

fn direction(change: &Change) -> Result<Direction, Status> {
    Ok(match change {
        Change::Move(asked) => {
            let offset =
                <[f32; 3]>::try_from(&asked.offset[..]).ok().map(Vec3::from).filter(|offset| offset.is_finite());
            let part = asked.part.clone().map(|part| match part {
                direct::r#move::Part::Chain(name) => BodyPart::Chain(name),
                direct::r#move::Part::Joint(name) => BodyPart::Joint(name),
            });
            let (part, offset) = part
                .zip(offset)
                .ok_or_else(|| Status::invalid_argument("a move needs a part, and 3 finite numbers"))?;
            Direction::Move { part, frame: asked.frame as usize, range: range(asked.frames)?, offset }
        }
        Change::AddKey(asked) => {
            Direction::AddKey { adjustment: asked.adjustment as usize, frame: asked.frame as usize }
        }
        Change::Contacts(asked) if asked.ranges.len() > MAX_RANGES => {
            return Err(Status::invalid_argument(format!("give at most {MAX_RANGES} contacts")));
        }
        Change::Contacts(asked) => Direction::Contacts {
            chain: asked.chain.clone(),
            window: range(asked.window)?,
            ranges: asked.ranges.iter().map(|&frames| range(Some(frames))).collect::<Result<_, _>>()?,
        },
        Change::Cut(asked) => {
            let value = non_empty(&asked.value).map(serde_json::from_str).transpose();
            let value = value.map_err(|error| Status::invalid_argument(format!("the value is not JSON: {error}")))?;
            Direction::Cut { key: asked.key.clone(), value }
        }
    })
}

pub fn direct(editing: &Editing, Direct { output, clip, change }: &Direct) -> Result<Edits, Status> {
    let direction = direction(change.as_ref().ok_or_else(|| Status::invalid_argument("a direction has no change"))?)?;
    let (plan, motion) =
        (editing.engine.plan_with(&editing.unsaved), JobMotion { output: output.clone(), clip: clip.clone() });
    let (solve, _) = scene::solve_of(&plan, &editing.plan, &motion)?.map_err(refused)?;
    rigcast_workspace::direct(&editing.engine, &plan.workspace, solve, &direction).map_err(refused)
}
