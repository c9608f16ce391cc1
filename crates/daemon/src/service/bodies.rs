//! The targets of the latest scenes, kept so that a viewer can ask what penetrates in the frame that it shows.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rigcast_anim::Clip;
use rigcast_build::scene::Scene;
use rigcast_formats::Asset;
use rigcast_proto::v1::{FindPenetrationRequest, FindPenetrationResponse};
use rigcast_retarget::footing::FootingTrack;
use rigcast_review::{Skin, penetrating_points, world_at};
use rigcast_rig::Character;
use tonic::Status;

use super::scene::floats;

/// One for each of a few tabs. Each holds a clip, and keeps its character's asset in memory.
const MAX_BODIES: usize = 4;
const MAX_POINTS: usize = 2000;

/// Newest first.
#[derive(Default)]
pub struct Bodies(Mutex<VecDeque<Arc<Body>>>);

struct Body {
    number: u64,
    asset: Arc<Asset>,
    character: Arc<Character>,
    /// Shared by the scenes of one character.
    skin: Arc<OnceLock<Skin>>,
    clip: Clip,
    footings: Vec<FootingTrack>,
}

impl Bodies {
    /// Returns what a client must call it.
    pub fn keep(&self, Scene { target, footings, .. }: &Scene) -> String {
        let (mut bodies, subject) = (self.0.lock(), &target.subject);
        let same = bodies.iter().find(|body| Arc::ptr_eq(&body.character, &subject.character));
        let body = Body {
            number: bodies.front().map_or(1, |last| last.number + 1),
            asset: subject.asset.clone(),
            character: subject.character.clone(),
            skin: same.map(|body| body.skin.clone()).unwrap_or_default(),
            clip: target.clip.clone(),
            footings: footings.clone(),
        };
        let name = body.number.to_string();
        bodies.push_front(Arc::new(body));
        bodies.truncate(MAX_BODIES);
        name
    }

    pub fn penetration(&self, request: &FindPenetrationRequest) -> Result<FindPenetrationResponse, Status> {
        let body = self.0.lock().iter().find(|body| body.number.to_string() == request.body).cloned();
        let body = body.ok_or_else(|| Status::not_found("no recent scene has that body; ask for the scene again"))?;
        let skin = body.skin.get_or_init(|| Skin::new(&body.character, &body.asset.scene.meshes));
        let frame = (request.frame as usize).min(body.clip.timeline().frames - 1);
        let world = world_at(&body.character, &body.clip, frame);
        let points = penetrating_points(&body.character, skin, &world, (&body.footings, frame));
        let some = points.iter().step_by(points.len().div_ceil(MAX_POINTS).max(1));
        Ok(FindPenetrationResponse { points: floats(some.flat_map(|point| point.to_array())) })
    }
}
