//! The set-up file: all that a game needs to retarget one rig onto another.

mod format;

use std::sync::Arc;

use rigcast_anim::Clip;
use rigcast_rig::{CalibratedRig, Character, Checked, ClipSpec, MapSpec, Problem};
use serde::Deserialize;

use self::format::{FORMAT, Setup, StoredCalibration, StoredCharacter};
use crate::analysis::{ClipEdit, analyse};
use crate::error::Error;
use crate::op::RootLock;
use crate::pair::RigPair;
use crate::stack::{Input, Plan, StackSpec, resolve};

/// A set-up, bound: the stack alone comes first among the plans, then each profile.
pub(crate) struct Loaded {
    pub source: Arc<Character>,
    pub profiles: Vec<String>,
    pub plans: Vec<Plan>,
}

impl Setup {
    fn bind(&self, problems: &mut Vec<Problem>) -> Option<Loaded> {
        let (source, target) = (self.source.bind(problems)?, self.target.bind(problems)?);
        let (calibrated, floor) = match &self.calibration {
            None => (source.at_rest.clone(), source.floor()),
            Some(StoredCalibration { standing, t_pose, floor }) => {
                let (standing, t_pose) = (standing.on(&source.rig)?, t_pose.on(&source.rig)?);
                (Arc::new(CalibratedRig::new(source.rig.clone(), standing, t_pose, None, &source.measured)), *floor)
            }
        };
        let pair = RigPair::bind(&source, &calibrated, floor, &target, &self.map).report(problems)?;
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
        .and_then(|clip| analyse(&shared, clip, &ClipSpec::default(), &ClipEdit::default()).report(&mut problems));
    let calibration = analysis.filter(|analysis| !Arc::ptr_eq(&analysis.calibrated, &source.at_rest)).map(|analysis| {
        StoredCalibration {
            standing: (&analysis.calibrated.standing).into(),
            t_pose: (&analysis.calibrated.t_pose).into(),
            floor: analysis.floor,
        }
    });
    let setup = Setup {
        format: FORMAT,
        source: StoredCharacter::of(source),
        target: StoredCharacter::of(target),
        calibration,
        map: map.clone(),
        stack: stack.clone(),
    };
    let bytes = setup.bind(&mut problems).and_then(|_| serde_json::to_vec(&setup).ok());
    Checked::new(bytes, problems)
}

pub(crate) fn load(bytes: &[u8]) -> Result<Loaded, Error> {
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
