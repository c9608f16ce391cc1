//! What a joint's name says, once prefixes, case, separators and side are taken out.

use std::collections::{HashMap, HashSet};

use rigcast_rig::{Digit, Side};

/// A place in a humanoid that a name can point to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Hips,
    Spine,
    Neck,
    Head,
    Clavicle,
    UpperArm,
    LowerArm,
    Hand,
    Thigh,
    Shin,
    Foot,
    Toe,
}

impl Slot {
    pub const ARM: [Self; 3] = [Self::UpperArm, Self::LowerArm, Self::Hand];
    pub const LEG: [Self; 3] = [Self::Thigh, Self::Shin, Self::Foot];
    pub const ALL: [Self; 12] = {
        use Slot::*;
        [Hips, Spine, Neck, Head, Clavicle, UpperArm, LowerArm, Hand, Thigh, Shin, Foot, Toe]
    };

    pub fn is_limb(self) -> bool {
        Self::ARM.contains(&self) || Self::LEG.contains(&self)
    }

    /// Whether a joint in this place can be the parent of one in the other.
    pub fn can_carry(self, child: Self) -> bool {
        use Slot::*;
        let parents: &[Self] = match child {
            Hips => &[Hips],
            Spine | Thigh => &[Hips, Spine],
            Neck | Head => &[Hips, Spine, Neck],
            Clavicle => &[Hips, Spine],
            UpperArm => &[Hips, Spine, Clavicle],
            LowerArm => &[UpperArm],
            Hand => &[UpperArm, LowerArm],
            Shin => &[Thigh],
            Foot => &[Thigh, Shin],
            Toe => &[Foot],
        };
        self == child || parents.contains(&self)
    }

    pub fn is_sided(self) -> bool {
        !matches!(self, Self::Hips | Self::Spine | Self::Neck | Self::Head)
    }
}

/// The first entry with a word that a stem holds decides, so the more telling words come first.
const MEANINGS: &[(&[&str], &[Slot])] = {
    use Slot::*;
    &[
        (&["forearm", "lowerarm", "lowarm", "loarm", "armlower", "elbow"], &[LowerArm]),
        (&["upperarm", "uparm", "armupper", "shldr", "humerus"], &[UpperArm]),
        (&["upperleg", "upleg", "legupper", "thigh", "femur"], &[Thigh]),
        (&["lowerleg", "lowleg", "loleg", "leglower", "shin", "calf", "knee", "tibia"], &[Shin]),
        (&["clav", "collar", "scapula"], &[Clavicle]),
        (&["shoulder"], &[Clavicle, UpperArm]),
        (&["wrist", "hand"], &[Hand]),
        (&["toe", "ball"], &[Toe]),
        (&["ankle", "foot"], &[Foot]),
        (&["neck"], &[Neck]),
        (&["head", "skull"], &[Head]),
        (&["hip", "pelvis"], &[Hips, Thigh]),
        (&["spine", "chest", "torso", "abdomen", "waist"], &[Spine]),
        (&["leg"], &[Thigh, Shin, Foot]),
        (&["arm"], &[UpperArm, LowerArm, Hand]),
    ]
};

const DIGITS: [&[&str]; 5] = [
    &["thumb", "親指"],
    &["index", "pointer", "人指", "人差指"],
    &["middle", "mid", "中指"],
    &["ring", "薬指"],
    &["pinky", "pinkie", "little", "小指"],
];

/// Words that a tool puts before every name, and that say nothing of the joint.
const PREFIXES: [&str; 10] = ["mixamorig", "valve", "biped", "bip", "cc", "base", "def", "j", "character", "avg"];
const CONTROLS: [&str; 12] =
    ["ik", "fk", "pole", "ctrl", "control", "target", "mch", "org", "tweak", "vis", "effector", "drv"];
const ACCESSORIES: [&str; 16] = [
    "hair", "breast", "mane", "skirt", "cape", "cloak", "coat", "sleeve", "ribbon", "wing", "tail", "ear", "weapon",
    "prop", "socket", "sec",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Name {
    /// In lower case, without the side.
    words: Vec<String>,
    /// The words run together.
    pub stem: String,
    pub side: Option<Side>,
}

/// Breaks at separators, at a change of case and between letters and digits. Numbers lose their
/// leading zeros, and full-width characters become plain ones.
fn split(name: &str) -> Vec<String> {
    let plain = |c: char| match u32::from(c) {
        code @ 0xFF01..=0xFF5E => char::from_u32(code - 0xFEE0).unwrap_or(c),
        _ => c,
    };
    let chars: Vec<char> = without_namespace(name).chars().map(plain).collect();
    let mut words = vec![String::new()];
    for (at, &c) in chars.iter().enumerate() {
        let before = at.checked_sub(1).map_or(' ', |before| chars[before]);
        let starts_word = c.is_uppercase() && chars.get(at + 1).is_some_and(|next| next.is_lowercase());
        let breaks = !before.is_alphanumeric()
            || before.is_ascii_digit() != c.is_ascii_digit()
            || (c.is_uppercase() && before.is_lowercase())
            || starts_word
            || [before, c].iter().any(|c| matches!(c, '左' | '右'));
        if breaks {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| c.is_alphanumeric()) {
            word.extend(c.to_lowercase());
        }
    }
    let tidy = |word: String| word.parse::<u64>().map_or(word, |number| number.to_string());
    words.into_iter().filter(|word| !word.is_empty()).map(tidy).collect()
}

pub(crate) fn without_namespace(name: &str) -> &str {
    name.rsplit([':', '|']).next().unwrap_or(name)
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Takes off a running number that an exporter gave every joint, as in `Hips_01`, `Spine_02`.
fn drop_serial_numbers(names: &mut [Vec<String>], counts: &[bool]) {
    let counted = || names.iter().zip(counts).filter(|(_, counts)| **counts).map(|(words, _)| words);
    let serials: HashSet<&String> = counted().filter_map(|words| words.last().filter(|w| is_number(w))).collect();
    let rests: HashSet<&[String]> = counted().filter_map(|words| Some(words.split_last()?.1)).collect();
    let most = counted().count() * 4 / 5;
    if most >= 4 && serials.len() >= most && rests.len() >= most {
        names.iter_mut().for_each(|words| drop(words.pop_if(|word| is_number(word))));
    }
}

/// Takes off the first and last words that nearly all joints share, as in `Actor1_Hips_jnt`.
fn drop_shared_words(names: &mut [Vec<String>], counts: &[bool]) {
    let total = counts.iter().filter(|counts| **counts).count();
    for from_end in [false, true] {
        let place = |words: &[String]| (words.len() > 1).then(|| if from_end { words.len() - 1 } else { 0 });
        for _ in 0..8 {
            let mut tally: HashMap<&str, usize> = HashMap::new();
            for (words, _) in names.iter().zip(counts).filter(|(_, counts)| **counts) {
                place(words).into_iter().for_each(|at| *tally.entry(&words[at]).or_default() += 1);
            }
            let shared = tally.into_iter().find(|&(word, count)| count >= 8 && count * 5 > total * 3 && word.len() > 1);
            let Some(shared) = shared.map(|(word, _)| word.to_owned()).filter(|word| side_of(word).is_none()) else {
                break;
            };
            for words in names.iter_mut() {
                if let Some(at) = place(words).filter(|&at| words[at] == shared) {
                    words.remove(at);
                }
            }
        }
    }
}

fn side_of(word: &str) -> Option<Side> {
    match word {
        "l" | "left" | "lf" | "lt" | "左" => Some(Side::Left),
        "r" | "right" | "rt" | "右" => Some(Side::Right),
        _ => None,
    }
}

impl Name {
    pub fn alone(name: &str) -> Self {
        Self::from_words(split(name))
    }

    /// Reads the names of one skeleton. Those that `counts` marks decide what all of them share.
    pub fn all(names: &[&str], counts: &[bool]) -> Vec<Self> {
        let mut words: Vec<Vec<String>> = names.iter().map(|name| split(name)).collect();
        drop_serial_numbers(&mut words, counts);
        drop_shared_words(&mut words, counts);
        words.into_iter().map(Self::from_words).collect()
    }

    fn from_words(mut words: Vec<String>) -> Self {
        while words.len() > 1 && (PREFIXES.contains(&&*words[0]) || is_number(&words[0])) {
            words.remove(0);
        }
        if words.len() > 1 && words[0] == "c" {
            words.remove(0);
        }
        for side in ["left", "right"] {
            if let Some(rest) = words.first().and_then(|word| word.strip_prefix(side)).filter(|rest| !rest.is_empty()) {
                words.splice(..1, [side.to_owned(), rest.to_owned()]);
            }
        }
        // `L5` is a vertebra, not a left joint.
        let is_vertebra = words.len() == 2 && is_number(&words[1]);
        let marked = words.iter().position(|word| side_of(word).is_some()).filter(|_| !is_vertebra);
        let side = marked.and_then(|at| side_of(&words.remove(at)));
        Self { stem: words.concat(), words, side }
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&&**word))
    }

    pub fn contains(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.stem.contains(part))
    }

    /// The places that the name could mean, going by its words.
    pub fn slots(&self) -> &'static [Slot] {
        let meaning = MEANINGS.iter().find(|(words, _)| self.contains(words));
        meaning.filter(|_| self.digit().is_none() && !self.contains(&["armature", "finger"])).map_or(&[], |m| m.1)
    }

    pub fn digit(&self) -> Option<Digit> {
        let said = |words: &[&str]| self.words.iter().any(|word| words.iter().any(|part| word.starts_with(part)));
        Digit::ALL.into_iter().zip(DIGITS).find(|(_, words)| said(words)).map(|(digit, _)| digit)
    }

    pub fn is_twist(&self) -> bool {
        (self.contains(&["twist", "捩"]) || self.has(&["roll", "ulna"])) && !self.is_corrective()
    }

    pub fn is_corrective(&self) -> bool {
        self.contains(&["twistcor", "corrective", "share", "assimpfbx"])
    }

    pub fn is_tip(&self) -> bool {
        self.has(&["end", "nub", "tip", "leaf", "site"]) || self.contains(&["headtop"])
    }

    pub fn is_control(&self) -> bool {
        self.has(&CONTROLS)
    }

    /// Hair, clothes, props and other things that are no limb of a humanoid.
    pub fn is_accessory(&self) -> bool {
        self.has(&ACCESSORIES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_joint_share_a_stem() {
        for spelling in
            ["mixamorig:LeftUpLeg", "mixamorig1:LeftUpLeg", "mixamorigLeftUpLeg", "Bip01 L Up_leg", "upleg.L"]
        {
            let name = Name::alone(spelling);
            assert_eq!((&*name.stem, name.side), ("upleg", Some(Side::Left)), "{spelling}");
        }
        assert_eq!(Name::alone("左人指１").stem, "人指1");
        assert_eq!(Name::alone("Lefthand").side, Some(Side::Left));
        assert_eq!(Name::alone("L5").side, None);
    }
}
