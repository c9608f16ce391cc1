//! The set-up file: all that a game needs to retarget one rig onto another.

use std::sync::Arc;

use rigcast_anim::{Clip, Skeleton, Transform};
use serde::{Deserialize, Serialize};

use crate::analysis::{Cut, analyse};
use crate::bake::RootLock;
use crate::character::Character;
use crate::figure::{Figure, Stance};
use crate::pair::Pair;
use crate::problem::{Checked, Problem};
use crate::rig::Rig;
use crate::runtime::Error;
use crate::spec::{ClipSpec, MapSpec, RigSpec, StackSpec};
use crate::stack::{Input, Plan, resolve};
use crate::surface::Surface;

const FORMAT: u32 = 1;

/// The documents themselves and what was measured on the assets, so that a later release can bind
/// them in its own way.
#[derive(Serialize, Deserialize)]
struct Setup {
    format: u32,
    source: Side,
    target: Side,
    /// How the source stands, where its rest pose does not say.
    calibration: Option<Calibration>,
    map: MapSpec,
    stack: StackSpec,
}

#[derive(Serialize, Deserialize)]
struct Side {
    rig: RigSpec,
    skeleton: Skeleton,
    rest: Vec<Transform>,
    surface: Surface,
}

#[derive(Serialize, Deserialize)]
struct Calibration {
    standing: Stance,
    t_pose: Stance,
    floor: f32,
}

impl Side {
    fn of(character: &Character) -> Self {
        let (rig, surface) = (&character.rig, character.measured.clone());
        Self { rig: rig.spec.clone(), skeleton: rig.skeleton.clone(), rest: rig.tree.stored_locals().to_vec(), surface }
    }

    fn bind(&self, problems: &mut Vec<Problem>) -> Option<Character> {
        let count = self.skeleton.len();
        let soles =
            self.surface.limbs.iter().flatten().flat_map(|skin| &skin.sole.points).flat_map(|point| point.weights);
        let mut joints = soles.map(|(joint, _)| joint).chain(self.surface.shapes.iter().map(|shape| shape.joint));
        (self.rest.len() == count && joints.all(|joint| joint < count)).then_some(())?;
        Some(Character::new(
            Rig::bind(&self.rig, &self.skeleton, self.rest.clone()).report(problems)?,
            self.surface.clone(),
        ))
    }
}

/// A set-up, bound: the stack alone comes first among the plans, then each profile.
pub struct Loaded {
    pub source: Arc<Character>,
    pub profiles: Vec<String>,
    pub plans: Vec<Plan>,
}

impl Setup {
    fn bind(&self, problems: &mut Vec<Problem>) -> Option<Loaded> {
        let (source, target) = (self.source.bind(problems)?, self.target.bind(problems)?);
        let (figure, floor) = match &self.calibration {
            None => (source.at_rest.clone(), source.floor()),
            Some(Calibration { standing, t_pose, floor }) => {
                let whole = |stance: &Stance| {
                    stance.at.len() == source.rig.tree.rest.len() && stance.turn.len() == stance.at.len()
                };
                (whole(standing) && whole(t_pose)).then_some(())?;
                (
                    Arc::new(Figure::new(source.rig.clone(), standing.clone(), t_pose.clone(), None, &source.measured)),
                    *floor,
                )
            }
        };
        let pair = Pair::bind(&source, &figure, floor, &target, &self.map).report(problems)?;
        let profiles: Vec<String> = self.stack.profiles.keys().cloned().collect();
        let variants = std::iter::once(&[][..]).chain(profiles.chunks(1));
        let plan = |profile| {
            Plan::bind(pair.clone(), &resolve(&self.stack, profile).report(problems)?, Input::Live, RootLock::None)
                .report(problems)
        };
        let plans = variants.map(plan).collect::<Option<_>>()?;
        Some(Loaded { source: Arc::new(source), profiles, plans })
    }
}

/// `calibration` is a clip of the source, from which to learn how it stands if its rest does not show that.
pub fn export_setup(
    source: &Character,
    calibration: Option<&Clip>,
    target: &Character,
    map: &MapSpec,
    stack: &StackSpec,
) -> Checked<Vec<u8>> {
    let mut problems = Vec::new();
    let shared = Arc::new(source.clone());
    let analysis = calibration
        .and_then(|clip| analyse(&shared, clip, &ClipSpec::default(), &Cut::default()).report(&mut problems));
    let calibration =
        analysis.filter(|analysis| !Arc::ptr_eq(&analysis.figure, &source.at_rest)).map(|analysis| Calibration {
            standing: analysis.figure.standing.clone(),
            t_pose: analysis.figure.t_pose.clone(),
            floor: analysis.floor,
        });
    let setup = Setup {
        format: FORMAT,
        source: Side::of(source),
        target: Side::of(target),
        calibration,
        map: map.clone(),
        stack: stack.clone(),
    };
    let bytes = setup.bind(&mut problems).and_then(|_| serde_json::to_vec(&setup).ok());
    Checked::new(bytes, problems)
}

pub fn load(bytes: &[u8]) -> Result<Loaded, Error> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let damaged = |error: serde_json::Error| Error::Damaged(error.to_string());
    let Header { format } = serde_json::from_slice(bytes).map_err(damaged)?;
    if format > FORMAT {
        return Err(Error::NewerFormat { found: format, newest: FORMAT });
    }
    let (setup, mut problems): (Setup, _) = (serde_json::from_slice(bytes).map_err(damaged)?, Vec::new());
    setup.bind(&mut problems).ok_or_else(|| {
        Error::Damaged(problems.last().map_or("its parts do not fit together".into(), Problem::to_string))
    })
}
