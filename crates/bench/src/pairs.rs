//! The clips and characters of the corpus that the solver is measured on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use rigcast_anim::Clip;
use rigcast_autorig::{auto_map, detect};
use rigcast_formats::{Asset, ReadOptions};
use rigcast_retarget::analysis::Analysis;
use rigcast_retarget::bake::{SolveOptions, solve};
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::{Character, Checked, MapSpec};

/// Why a row is skipped where there is none.
pub const NO_CORPUS: &str = "RIGCAST_CORPUS is not set";

/// The peers resample every clip to this rate.
pub const FPS: f64 = 30.0;

pub struct Pair {
    pub name: &'static str,
    pub source: PathBuf,
    pub source_roles: PathBuf,
    pub target: PathBuf,
    pub target_roles: PathBuf,
    /// How many times the fastest peer the `default` stack is to be, where that is promised.
    pub default_target: Option<f64>,
    /// Whether the whole-body solve has work on every frame. Such a pair has targets of its own.
    pub is_stout: bool,
}

/// Captures that every peer reads: on a slim robot where nothing collides, on a woman whose arms brush her body, and on a
/// very stout rabbit.
pub fn compared(corpus: &Path) -> [Pair; 3] {
    let roles = |stem: &str| corpus.join(format!("roles/{stem}.json"));
    [
        ("zombie walk on Mannequiny", "fair_zombie_walk", "mannequiny", Some(20.0), false),
        ("CMU jumps on the female", "cmu_01_01_jumps", "m2m_female", None, false),
        ("Rokoko dance on the bunny", "rokoko_dance", "m2m_bunny", Some(3.0), true),
    ]
    .map(|(name, source, target, default_target, is_stout)| Pair {
        name,
        default_target,
        is_stout,
        source: corpus.join(format!("motion/{source}.bvh")),
        source_roles: roles(source),
        target: corpus.join(format!("characters/{target}.glb")),
        target_roles: roles(target),
    })
}

pub fn sound<T>(checked: Checked<T>) -> Result<T> {
    checked.into_result().map_err(|problems| anyhow!("{problems:?}"))
}

/// Two files with automatic rigs and map.
pub struct Cast {
    pub source_asset: Asset,
    pub source: Arc<Character>,
    pub target_asset: Asset,
    pub target: Character,
    pub map: MapSpec,
}

pub fn character(asset: &Asset) -> Result<Character> {
    sound(Character::bind(&detect(&asset.scene)?.rig, &asset.scene.skeleton, &asset.scene.meshes))
}

impl Cast {
    pub fn read(source: &Path, target: &Path) -> Result<Self> {
        let read = |path: &Path, clips| {
            rigcast_formats::read(path, &ReadOptions { clips, ..ReadOptions::default() })
                .with_context(|| path.display().to_string())
        };
        let (source_asset, target_asset) = (read(source, true)?, read(target, false)?);
        let (source, target) = (Arc::new(character(&source_asset)?), character(&target_asset)?);
        let map = auto_map(source.spec(), target.spec()).map_err(|why| anyhow!("{why}"))?;
        Ok(Self { source_asset, source, target_asset, target, map })
    }

    pub fn solve(&self, analysis: &Analysis, stack: &str, live: bool) -> Result<Clip> {
        let (stack, options) =
            (StackSpec::built_in(stack).unwrap_or_default(), SolveOptions { live, ..Default::default() });
        Ok(sound(solve(analysis, &self.target, &self.map, &stack, &options))?.clip)
    }
}
