//! What is done to one clip by hand: adjustments, contacts, trims and loops. Frames are the source's.

use glam::Vec3;
use rigcast_build::{Engine, Solve};
use rigcast_config::{Diagnostic, Diagnostics, Kind, Workspace, safe_name};
use rigcast_retarget::analysis::{ClipEdit, analyse, opposite};
use rigcast_rig::{AdjustKey, AdjustSpec, Axes, Key};
use serde_json::{Value as Json, json};

use crate::compose::DocumentWriter;
use crate::patch::Patch;
use crate::text::TomlFile;
use crate::{Edits, assets};

/// What an adjustment moves, by the key that names it.
#[derive(Clone, Debug)]
pub enum BodyPart {
    Chain(String),
    Joint(String),
}

/// Parts and directions are as the result shows them, which a mirror makes other than the documents say.
#[derive(Clone, Debug)]
pub enum Direction {
    /// Adds to the clip's own adjustment of that part at that frame, or else makes one over `range`.
    Move { part: BodyPart, frame: usize, range: [usize; 2], offset: Vec3 },
    /// Gives an adjustment, by its place among all the clip's, a key with the values that it has at that frame.
    AddKey { adjustment: usize, frame: usize },
    /// The chain's contacts within `window`. Those outside it stay.
    Contacts { chain: String, window: [usize; 2], ranges: Vec<[usize; 2]> },
    /// One of [`CUT_KEYS`]; with no value, it is taken out.
    Cut { key: String, value: Option<Json> },
}

const CUT_KEYS: [&str; 5] = ["frames", "find_loop", "close_loop", "straighten", "start"];

pub fn direct(
    engine: &Engine,
    workspace: &Workspace,
    solve: &Solve,
    direction: &Direction,
) -> Result<Edits, Diagnostics> {
    let mut director = Director::open(workspace, solve)?;
    match direction {
        Direction::Move { part, frame, range, offset } => director.move_part(part, *frame, *range, *offset)?,
        Direction::AddKey { adjustment, frame } => director.put_key(*adjustment, *frame, Vec3::ZERO)?,
        Direction::Contacts { chain, window, ranges } => director.set_contacts(engine, chain, *window, ranges)?,
        Direction::Cut { key, value } => director.cut(key, value.clone())?,
    }
    let mut edits = Edits::default();
    match director.is_new {
        true => director.toml.create(&mut edits)?,
        false => director.toml.save(&mut edits)?,
    }
    Ok(edits)
}

/// An adjustment's first and last frame, and the frame of each of its keys.
pub fn adjustment_frames(solve: &Solve, spec: &AdjustSpec) -> ([usize; 2], Vec<usize>) {
    let (last, fps) = solve.take_length();
    let frame_at = |seconds: f64| (seconds * fps).round() as usize;
    let keys: Vec<usize> = spec.keys.iter().map(|key| key.frame.or(key.seconds.map(frame_at)).unwrap_or(0)).collect();
    let keyed = keys.iter().min().zip(keys.iter().max()).map(|(first, last)| [*first, *last]);
    (keyed.or(spec.frames).or(spec.seconds.map(|range| range.map(frame_at))).unwrap_or([0, last]), keys)
}

/// To a tenth of a millimetre, or of a degree.
fn rounded(values: Vec3) -> Json {
    let round = |value: f32| match (f64::from(value) * 1e4).round() / 1e4 {
        whole if whole.fract() == 0.0 => json!(whole as i64),
        value => json!(value),
    };
    values.to_array().map(round).into()
}

struct Director<'a> {
    workspace: &'a Workspace,
    solve: &'a Solve,
    /// The document under edit: the clip's own, until a setting is found in another.
    toml: TomlFile,
    is_new: bool,
}

impl<'a> Director<'a> {
    /// A document that is about all the takes of a file is not this clip's own.
    fn open(workspace: &'a Workspace, solve: &'a Solve) -> Result<Self, Diagnostic> {
        let take = Some(solve.take_name()).filter(|_| solve.has_other_takes());
        let own = solve.clip_document().filter(|document| {
            let stated = |key| document.loose_string(key);
            (take.is_none() || stated("take").is_some()) && stated("character").as_deref() == solve.character()
        });
        if let Some(document) = own {
            return Ok(Self { workspace, solve, toml: TomlFile::of(workspace, document)?, is_new: false });
        }
        let mut writer = DocumentWriter::new("Changes to one clip.");
        for (key, value) in [("file", Some(&*solve.source)), ("take", take), ("character", solve.character())] {
            value.into_iter().for_each(|value| _ = writer.set(key, value));
        }
        let wanted = safe_name(&solve.clip.replace('/', "-"));
        let is_free = |name: &String| workspace.clips.keys().all(|other| other.to_lowercase() != name.to_lowercase());
        let file = Kind::Clip.file(&assets::numbered(&wanted).find(is_free).unwrap_or_default());
        Ok(Self {
            workspace,
            solve,
            toml: TomlFile::parse(workspace.path(&file), &file, &writer.finish())?,
            is_new: true,
        })
    }

    /// Goes on in the document that states a setting, and returns the way to it.
    fn go_to(&mut self, path: &[Key]) -> Result<Vec<String>, Diagnostic> {
        let (file, keys) =
            self.solve.written_at(path).ok_or_else(|| Diagnostic::error("the clip no longer has that setting"))?;
        let text = crate::text_of(self.workspace, file).unwrap_or_default();
        (self.toml, self.is_new) = (TomlFile::parse(self.workspace.path(file), file, text)?, false);
        Ok(keys.iter().map(Key::to_string).collect())
    }

    fn is_own(&self, path: &[Key]) -> bool {
        self.solve.written_at(path).is_some_and(|(file, _)| file == self.toml.file)
    }

    fn as_written(&self, name: &str) -> String {
        if self.solve.edit().mirror { opposite(name) } else { name.to_owned() }
    }

    fn set(&mut self, keys: &[String], key: &str, change: Patch) -> Result<(), Diagnostic> {
        self.toml.patch(&[keys, &[key.to_owned()]].concat(), change)
    }

    fn move_part(&mut self, part: &BodyPart, frame: usize, range: [usize; 2], offset: Vec3) -> Result<(), Diagnostic> {
        let (solve, target) = (self.solve, &self.solve.target_rig().name);
        let offset = if solve.edit().mirror { offset.with_x(-offset.x) } else { offset };
        let (key, name) = match part {
            BodyPart::Chain(name) => ("chain", self.as_written(name)),
            BodyPart::Joint(name) => ("joint", self.as_written(name)),
        };
        let takes_it = |(index, spec): &(usize, &AdjustSpec)| {
            let ([first, last], _) = adjustment_frames(solve, spec);
            let is_plain = spec.axes == Axes::World && spec.look_at.is_none() && spec.weight.is_none();
            json!(spec)[key] == name
                && is_plain
                && spec.applies_to(target)
                && (first..=last).contains(&frame)
                && self.is_own(&["adjust".into(), (*index).into()])
        };
        match solve.settings().edits.adjust.iter().enumerate().rfind(takes_it) {
            Some((index, spec)) if !spec.keys.is_empty() => self.put_key(index, frame, offset),
            Some((index, spec)) => {
                let keys = self.go_to(&["adjust".into(), index.into()])?;
                self.set(&keys, "offset", Patch::Set(rounded(Vec3::from(spec.offset.unwrap_or_default()) + offset)))
            }
            None => {
                let count = self.toml.json()["adjust"].as_array().map_or(0, Vec::len);
                let new = json!({ key: name, "targets": [target], "frames": range, "offset": rounded(offset) });
                self.toml.patch(&["adjust", &count.to_string()], Patch::Insert(new))
            }
        }
    }

    /// A range becomes keys at its ends first. The key at `frame` is made if need be, and moved by `offset`.
    fn put_key(&mut self, index: usize, frame: usize, offset: Vec3) -> Result<(), Diagnostic> {
        let place = self.go_to(&["adjust".into(), index.into()])?;
        let mut spec = self.solve.settings().edits.adjust[index].clone();
        let (ends, mut frames) = adjustment_frames(self.solve, &spec);
        if frames.is_empty() {
            frames = ends.to_vec();
            frames.dedup();
            spec.keys = frames.iter().map(|&frame| AdjustKey { frame: Some(frame), ..AdjustKey::default() }).collect();
            ["frames", "seconds"].into_iter().try_for_each(|key| self.set(&place, key, Patch::Remove))?;
            self.set(&place, "keys", Patch::Set(json!(spec.keys)))?;
        }
        let keyed = || frames.iter().copied().zip(&spec.keys);
        let before = keyed().filter(|(own, _)| *own <= frame).max_by_key(|(own, _)| *own);
        let after = keyed().filter(|(own, _)| *own >= frame).min_by_key(|(own, _)| *own);
        let Some(((from, earlier), (to, later))) = before.or(after).zip(after.or(before)) else { return Ok(()) };
        let share = if to > from { (frame - from) as f32 / (to - from) as f32 } else { 0.0 };
        // A key may leave out what it shares with its adjustment.
        let between = |value: fn(&AdjustKey) -> Option<Vec3>, usual: Option<Vec3>| {
            let usual = value(earlier).or(value(later)).map(|_| usual.unwrap_or_default())?;
            Some(value(earlier).unwrap_or(usual).lerp(value(later).unwrap_or(usual), share))
        };
        let moved = between(|key| key.offset.map(Vec3::from), spec.offset.map(Vec3::from))
            .or((offset != Vec3::ZERO).then(|| spec.offset.unwrap_or_default().into()));
        let turn = between(|key| key.turn.map(Vec3::from), spec.turn.map(Vec3::from));
        let weight = between(|key| key.weight.map(Vec3::splat), Some(Vec3::splat(spec.weight.unwrap_or(1.0))));

        let at = frames.iter().position(|own| *own >= frame).unwrap_or(frames.len());
        let existing = frames.iter().position(|own| *own == frame);
        let key = [&place[..], &["keys".to_owned(), existing.unwrap_or(at).to_string()]].concat();
        if existing.is_none() {
            self.toml.patch(&key, Patch::Insert(json!({ "frame": frame })))?;
        }
        let weight = weight.map(|weight| rounded(weight)[0].clone());
        let values =
            [("offset", moved.map(|own| rounded(own + offset))), ("turn", turn.map(rounded)), ("weight", weight)];
        values
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .try_for_each(|(name, value)| self.set(&key, name, Patch::Set(value)))
    }

    /// Those that are written, or else those that are found in the whole take, which other clips may be cut from.
    fn contacts(&self, engine: &Engine, chain: &str) -> Result<Vec<[usize; 2]>, Diagnostics> {
        if let Some(written) = self.solve.clip_spec().contacts.get(chain) {
            return Ok(written.clone());
        }
        let resolved = engine.resolve(self.solve)?;
        let Some(whole) =
            analyse(&resolved.source, &resolved.clip(), self.solve.clip_spec(), &ClipEdit::default()).value
        else {
            return Ok(Vec::new());
        };
        let spans = whole.contacts().into_iter().filter(|span| span.chain == chain);
        Ok(spans.map(|span| [span.frames.start, span.frames.end - 1].map(|frame| whole.source_frame(frame))).collect())
    }

    fn set_contacts(
        &mut self,
        engine: &Engine,
        chain: &str,
        [first, last]: [usize; 2],
        ranges: &[[usize; 2]],
    ) -> Result<(), Diagnostics> {
        let (chain, mut all) = (self.as_written(chain), ranges.to_vec());
        for [from, to] in self.contacts(engine, &chain)? {
            all.extend((from < first).then(|| [from, to.min(first - 1)]));
            all.extend((to > last).then(|| [from.max(last + 1), to]));
        }
        all.sort_unstable();
        all.dedup_by(|later, earlier| {
            let touches = later[0] <= earlier[1] + 1;
            earlier[1] = if touches { earlier[1].max(later[1]) } else { earlier[1] };
            touches
        });
        Ok(self.toml.patch(&["contacts", &chain], Patch::Set(json!(all)))?)
    }

    fn cut(&mut self, key: &str, value: Option<Json>) -> Result<(), Diagnostic> {
        if !CUT_KEYS.contains(&key) {
            return Err(Diagnostic::unknown("key", key, CUT_KEYS.into_iter()));
        } else if self.solve.is_partner() {
            return Err(
                Diagnostic::error("a partner is cut as its lead is").with_help("make this change on the lead's clip")
            );
        }
        let mut splits = self.solve.settings().edits.ranges.iter().flatten().filter(|_| key == "frames");
        let path: Vec<Key> = match splits.find(|(_, range)| Some(**range) == self.solve.edit().frames) {
            Some((name, _)) => vec!["ranges".into(), name.into()],
            None => vec![key.into()],
        };
        let (written, is_split) = (self.solve.written_at(&path), path.len() > 1);
        // A clip's own file wins over its rule, but not over an override, nor over a split that it is one part of.
        let wins = |(_, keys): &(&str, Vec<Key>)| is_split || keys[0] == "override".into();
        match (value, written) {
            (Some(value), Some(written)) if wins(&written) => {
                let keys = self.go_to(&path)?;
                self.toml.patch(&keys, Patch::Set(value))
            }
            (Some(value), _) => self.toml.patch(&[key], Patch::Set(value)),
            (None, Some((file, _))) if is_split || !self.is_own(&path) => {
                let message = format!("`{}` is set here for more than this clip", path[0]);
                Err(Diagnostic::error(message).in_file(file).with_help("change it there"))
            }
            (None, _) => self.toml.patch(&[key], Patch::Remove),
        }
    }
}
