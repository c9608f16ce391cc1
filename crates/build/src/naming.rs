//! What a clip and its file are called, and how names compare.

use std::collections::{HashMap, HashSet};

use rigcast_config::{Settings, safe_name};

/// Whether a take has no name, or one that its exporter gives to every take.
fn is_default_name(take: &str) -> bool {
    const DEFAULT_NAMES: [&str; 14] = [
        "",
        "#",
        "take",
        "default take",
        "unreal take",
        "layer",
        "baselayer",
        "base layer",
        "animstack",
        "animation",
        "action",
        "armature",
        "armatureaction",
        "scene",
    ];
    let take = take.to_lowercase();
    let is_numbering = |c: char| matches!(c, '0'..='9' | ' ' | '.' | '_');
    take.contains("mixamo.com")
        || take.split('|').all(|part| DEFAULT_NAMES.contains(&part.trim_end_matches(is_numbering).trim()))
}

/// A joint's name less its namespace, in lower case.
pub(crate) fn bare_name(name: &str) -> String {
    name.rsplit([':', '|']).next().unwrap_or(name).to_lowercase()
}

/// Whether `name` is a typo of `near`. Numbers differ on purpose: `Neck1` is no typo of `Neck`.
pub(crate) fn is_typo(name: &str, near: &str) -> bool {
    let (name, near) = (bare_name(name), bare_name(near));
    let same_numbers = name.matches(char::is_numeric).eq(near.matches(char::is_numeric));
    same_numbers
        && strsim::damerau_levenshtein(&name, &near) <= usize::from(name.len() >= 3) + usize::from(name.len() >= 8)
}

pub(crate) fn without_extension(file: &str) -> &str {
    file.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(file, |(stem, _)| stem)
}

pub(crate) fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ClipName {
    /// What `{clip}` stands for.
    pub path: String,
    /// The take's name inside the output.
    pub take: String,
}

impl ClipName {
    /// One for each take of a file, all distinct. `file` has no extension.
    pub fn of_takes<'a>(file: &str, takes: impl ExactSizeIterator<Item = &'a str>) -> Vec<Self> {
        let (stem, lone) = (last_part(file), takes.len() == 1);
        let mut taken = HashSet::new();
        let name = |(index, take): (usize, &str)| {
            if lone {
                return Self {
                    path: file.to_owned(),
                    take: if take == stem || is_default_name(take) { stem } else { take }.to_owned(),
                };
            }
            let nameless = take.trim().is_empty() || take.strip_prefix('#').is_some_and(|n| n.parse::<usize>().is_ok());
            let base = if nameless { format!("{stem}_{}", index + 1) } else { take.to_owned() };
            let mut name = Self { path: safe_name(&base), take: base.clone() };
            let mut copy = 1;
            while !taken.insert(name.path.to_lowercase()) {
                copy = if copy < 9 { copy + 1 } else { copy.max(index) + 1 };
                name = Self {
                    path: format!("{}_{copy}", safe_name(&base[..base.floor_char_boundary(160)])),
                    take: format!("{base}_{copy}"),
                };
            }
            Self { path: format!("{file}/{}", name.path), ..name }
        };
        takes.enumerate().map(name).collect()
    }

    pub fn range(&self, range: &str) -> Self {
        Self { path: format!("{}/{}", self.path, safe_name(range)), take: range.to_owned() }
    }

    /// Replacements, prefix and suffix change the last part of the path, and the take.
    pub fn renamed(&self, settings: &Settings) -> Self {
        if settings.replace.is_none() && settings.prefix.is_none() && settings.suffix.is_none() {
            return self.clone();
        }
        let rename = |name: &str| {
            let name =
                settings.replace.iter().flatten().fold(name.to_owned(), |name, (old, new)| replace(&name, old, new));
            [settings.prefix.as_deref().unwrap_or(""), &name, settings.suffix.as_deref().unwrap_or("")].concat()
        };
        let (last, take) = (last_part(&self.path), rename(&self.take));
        // `Armature|` is found in the take's own spelling, which its file's name has lost.
        let renamed = if last == safe_name(&self.take) { safe_name(&take) } else { safe_name(&rename(last)) };
        Self { path: format!("{}{renamed}", &self.path[..self.path.len() - last.len()]), take }
    }
}

/// Names for the clips of one file, no two alike. Each clip comes with its own name, and with one to fall back on.
pub fn distinct_names(clips: &[(&str, &str)]) -> Vec<String> {
    // A name goes to the first clip that has it, unless a later one has nothing else to fall back on.
    let mut owners: HashMap<&str, usize> = HashMap::new();
    for (index, &(name, fallback)) in clips.iter().enumerate() {
        let owner = owners.entry(name).or_insert(index);
        if fallback == name && clips[*owner].1 != name {
            *owner = index;
        }
    }
    let mut taken: HashSet<String> = owners.keys().map(|&name| name.to_owned()).collect();
    let mut copies: HashMap<&str, usize> = HashMap::new();
    let mut names = Vec::with_capacity(clips.len());
    for (index, &(own, fallback)) in clips.iter().enumerate() {
        let mut name = if owners[own] == index { own } else { fallback }.to_owned();
        while owners[own] != index && !taken.insert(name.clone()) {
            name = format!("{fallback}_{}", copies.entry(fallback).and_modify(|copy| *copy += 1).or_insert(2));
        }
        names.push(name);
    }
    names
}

/// A case-insensitive `str::replace`.
fn replace(text: &str, old: &str, new: &str) -> String {
    let fold = |text: &str| text.chars().flat_map(char::to_lowercase).collect::<String>();
    let (wanted, length) = (fold(old), old.chars().count());
    let (mut result, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let end = rest.char_indices().nth(length).map_or(rest.len(), |(at, _)| at);
        let (taken, put) = if length > 0 && fold(&rest[..end]) == wanted {
            (end, new)
        } else {
            (first.len_utf8(), &rest[..first.len_utf8()])
        };
        result.push_str(put);
        rest = &rest[taken..];
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(takes: &[&str]) -> Vec<String> {
        let names = ClipName::of_takes("hero/Run", takes.iter().copied());
        names.into_iter().map(|name| format!("{} {}", name.path, name.take)).collect()
    }

    #[test]
    fn a_lone_stock_take_is_named_after_its_file() {
        for take in ["mixamo.com", "Armature|mixamo.com|Layer0", "Take 001", "#0", "", "ArmatureAction.002"] {
            assert_eq!(names(&[take]), ["hero/Run Run"], "{take}");
        }
        assert_eq!(names(&["Sprint"]), ["hero/Run Sprint"]);
    }

    #[test]
    fn several_takes_get_distinct_legal_names() {
        let expected =
            ["hero/Run/A_Walk A|Walk", "hero/Run/a_walk_2 a_walk_2", "hero/Run/Run_3 Run_3", "hero/Run/_x ../x"];
        assert_eq!(names(&["A|Walk", "a_walk", "#2", "../x"]), expected);
    }

    #[test]
    fn the_clips_of_one_file_get_distinct_names() {
        let clips =
            [("walk", "old/walk"), ("walk", "walk"), ("walk", "walk"), ("walk_2", "b"), ("run", "a"), ("run", "b")];
        assert_eq!(distinct_names(&clips), ["old/walk", "walk", "walk_3", "walk_2", "run", "b"]);
    }

    #[test]
    fn renaming_leaves_folders_alone() {
        let replace = Some([("ARMATURE|".to_owned(), String::new()), ("ü".to_owned(), "ue".to_owned())].into());
        let settings =
            Settings { replace, prefix: Some("A_".into()), suffix: Some("/..".into()), ..Settings::default() };
        let name = ClipName { path: "ü/Armature_Üben".into(), take: "Armature|Üben".into() }.renamed(&settings);
        assert_eq!((name.path.as_str(), name.take.as_str()), ("ü/A_ueben_", "A_ueben/.."));
    }
}
