//! The keys that make a scene of a clip: its partners, props, seat and ground.

use rigcast_rig::{DocumentPath, GroundSpec, Problem, PropSpec, SeatSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a scene's other performers call the one whose clip it is.
pub const LEAD: &str = "lead";
/// The most partners, and the most props, of one clip. Each performer is solved against all the others.
pub const MAX_IN_SCENE: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SceneSettings {
    /// The other performers of the take, who are solved together with this one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partner: Vec<PartnerSpec>,
    /// The source's props that come along.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prop: Vec<PropSpec>,
    /// Brings along any other prop that a hand holds, as a node beside the skeleton.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_props: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seat: Option<SeatSpec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ground: Option<GroundSpec>,
}

/// Another performer of the same take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PartnerSpec {
    /// What markers call it. Its output is named after the clip, an underscore and this.
    pub name: String,
    /// Its source file; the clip's own unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Which one, where that file holds several characters: its name, or its number from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub character: Option<String>,
    /// The take, where that file has several; the one of the clip's name unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub take: Option<String>,
    /// The rig that plays it; the clip's own target unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Puts it into the clip's own output, and not into a file beside that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub together: bool,
}

impl SceneSettings {
    /// Partners and props add up.
    pub fn apply(&mut self, later: &Self) {
        self.partner.extend(later.partner.iter().cloned());
        self.prop.extend(later.prop.iter().cloned());
        self.held_props = later.held_props.or(self.held_props);
        self.seat = later.seat.clone().or(self.seat.take());
        self.ground = later.ground.clone().or(self.ground.take());
    }

    pub fn check(&self, place: &DocumentPath) -> Vec<Problem> {
        let mut problems: Vec<Problem> = self.seat.iter().flat_map(|seat| seat.check(&place.at("seat"))).collect();
        problems.extend(self.ground.iter().filter_map(|ground| ground.check(&place.at("ground"))));
        for (key, count) in [("partner", self.partner.len()), ("prop", self.prop.len())] {
            let message = format!("there are {count} of these, and the most is {MAX_IN_SCENE}");
            problems.extend((count > MAX_IN_SCENE).then(|| place.at(key).at(MAX_IN_SCENE).error(message)));
        }
        problems
            .extend(self.prop.iter().enumerate().filter_map(|(index, prop)| prop.check(&place.at("prop").at(index))));
        for (index, partner) in self.partner.iter().enumerate().take(MAX_IN_SCENE) {
            let (own, name) = (place.at("partner").at(index), &partner.name);
            if name.trim().is_empty() || name == LEAD || self.partner[..index].iter().any(|other| other.name == *name) {
                problems
                    .push(own.at("name").error(format!("each partner needs a name of its own, other than \"{LEAD}\"")));
            } else if partner.file.is_none() && partner.character.is_none() {
                problems.push(own.error("a partner needs its `file`, or its `character` in the clip's file"));
            }
        }
        problems
    }
}
