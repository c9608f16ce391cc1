//! The edits to a clip that a clip file, an export rule and an override can all state.

use indexmap::IndexMap;
use rigcast_retarget::analysis::{ClipEdit, Start};
use rigcast_rig::{AdjustSpec, Document, DocumentPath, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::scene::SceneSettings;

/// Copies the optional fields that `$later` has a value in.
macro_rules! take_stated {
    ($own:ident, $later:ident: $($key:ident),*) => { $(if $later.$key.is_some() { $own.$key = $later.$key.clone() })* };
}
pub(crate) use take_stated;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClipEdits {
    /// The first and last frame to keep, counted from zero at the source's rate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<[usize; 2]>,
    /// Splits a clip: `name = [first, last]` gives one clip each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranges: Option<IndexMap<String, [usize; 2]>>,
    /// Takes the best loop within these frames of the source, and closes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub find_loop: Option<[usize; 2]>,
    /// Blends the end into the start, so that the clip loops.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub close_loop: Option<bool>,
    /// Travels straight ahead, and ends with the heading that it began with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub straighten: Option<bool>,
    /// Where the clip begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    /// Plays this many times as fast.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.05, max = 20))]
    pub speed: Option<f64>,
    /// Plays faster or slower, so as to take this many seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.01))]
    pub duration: Option<f64>,
    /// Writes the difference from a pose or a frame, for a game to lay on top of other clips.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub additive: Option<Additive>,
    /// Set to false to keep a capture's spikes and the drift of its floor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clean: Option<bool>,
    /// Changes to the result over some frames, such as a hand that is to be higher.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub adjust: Vec<AdjustSpec>,
    #[serde(flatten)]
    pub scene: SceneSettings,
}

/// What an additive clip is the difference from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Additive {
    /// A pose of the target's rig.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pose: Option<String>,
    /// A frame of the result, counted from zero.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame: Option<usize>,
}

impl ClipEdits {
    /// Takes what `later` states. Adjustments add up. A trim and a split replace each other, and so do a speed and a
    /// duration.
    pub fn apply(&mut self, later: &Self) {
        if later.frames.is_some() || later.ranges.is_some() {
            (self.frames, self.ranges) = (later.frames, later.ranges.clone());
        }
        if later.speed.or(later.duration).is_some() {
            (self.speed, self.duration) = (later.speed, later.duration);
        }
        take_stated!(self, later: find_loop, close_loop, straighten, start, additive, clean);
        self.adjust.extend(later.adjust.iter().cloned());
        self.scene.apply(&later.scene);
    }

    /// What the analysis reads of them, but for the trim.
    pub fn for_analysis(&self) -> ClipEdit {
        ClipEdit {
            find_loop: self.find_loop,
            speed: self.speed,
            duration: self.duration,
            close_loop: self.close_loop == Some(true),
            straighten: self.straighten == Some(true),
            start: self.start.unwrap_or_default(),
            stays_raw: self.clean == Some(false),
            ..ClipEdit::default()
        }
    }

    /// The mistakes that show with no clip. `override_index` is that of the `[[override]]` that they stand in.
    pub(crate) fn check(&self, override_index: Option<usize>) -> Vec<Problem> {
        let top = DocumentPath::root(Document::Clip);
        let place = override_index.map_or(top.clone(), |index| top.at("override").at(index));
        let named = self.ranges.iter().flatten().map(|(name, range)| (place.at("ranges").at(name), Some(*range)));
        let ranges = named.chain([(place.at("frames"), self.frames), (place.at("find_loop"), self.find_loop)]);
        let mut problems: Vec<Problem> = ranges
            .filter_map(|(place, range)| Some((place, range.filter(|[first, last]| first > last)?)))
            .map(|(place, [first, last])| {
                place.error(format!("the first frame, {first}, comes after the last, {last}"))
            })
            .collect();
        let is_unclear = |additive: &Additive| additive.pose.is_some() == additive.frame.is_some();
        let clashes = [
            (
                self.frames.is_some() && self.ranges.is_some(),
                "frames",
                "give `frames` to trim or `ranges` to split, not both",
            ),
            (self.speed.is_some() && self.duration.is_some(), "duration", "give `speed` or `duration`, not both"),
            (self.additive.as_ref().is_some_and(is_unclear), "additive", "give either a `pose` or a `frame`"),
        ];
        problems.extend(clashes.into_iter().filter(|(is_so, ..)| *is_so).map(|(_, key, why)| place.at(key).error(why)));
        let adjustments = self.adjust.iter().enumerate();
        problems.extend(adjustments.flat_map(|(index, adjustment)| adjustment.check(&place.at("adjust").at(index))));
        problems.extend(self.scene.check(&place));
        problems
    }

    /// Each rig that an adjustment is limited to, with the index of the adjustment and its own.
    pub(crate) fn named_targets(&self) -> impl Iterator<Item = (&String, [usize; 2])> {
        let adjustments = self.adjust.iter().enumerate();
        adjustments.flat_map(|(index, adjust)| adjust.targets.iter().zip((0..).map(move |place| [index, place])))
    }
}
