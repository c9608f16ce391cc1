//! Globs over names and paths. Letter case never matters.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

fn glob(pattern: &str, within_folder: bool) -> Result<globset::Glob, String> {
    let built = GlobBuilder::new(pattern)
        .case_insensitive(true)
        .literal_separator(within_folder)
        .backslash_escape(false)
        .build();
    built.map_err(|error| format!("\"{pattern}\" is no glob: {}", error.kind()))
}

fn set(globs: Vec<globset::Glob>) -> Result<GlobSet, String> {
    let mut set = GlobSetBuilder::new();
    globs.into_iter().for_each(|glob| _ = set.add(glob));
    set.build().map_err(|error| error.to_string())
}

/// Chooses among clips by any of their names. `*` matches `/` too.
#[derive(Clone, Debug, Default)]
pub struct NameFilter {
    wanted: GlobSet,
    unwanted: GlobSet,
}

impl NameFilter {
    /// An error comes with the index of its pattern.
    pub fn new(patterns: &[String]) -> Result<Self, (usize, String)> {
        let mut globs = [Vec::new(), Vec::new()];
        for (index, pattern) in patterns.iter().enumerate() {
            let text = pattern.strip_prefix('!').unwrap_or(pattern).replace('\\', "/");
            let text = text.trim_start_matches("./");
            // A name such as `walk [old]` matches itself, though it reads as a glob.
            for spelling in [text, &globset::escape(text)] {
                globs[usize::from(pattern.starts_with('!'))].push(glob(spelling, false).map_err(|why| (index, why))?);
            }
        }
        let [wanted, unwanted] = globs.map(|globs| set(globs).map_err(|why| (0, why)));
        Ok(Self { wanted: wanted?, unwanted: unwanted? })
    }

    pub fn matches(&self, names: &[&str]) -> bool {
        let any = |globs: &GlobSet| !globs.is_empty() && names.iter().any(|name| globs.is_match(name));
        (self.wanted.is_empty() || any(&self.wanted)) && !any(&self.unwanted)
    }
}

/// Files: those below a fixed path that match a glob, or all at and below that path.
#[derive(Clone, Debug)]
pub struct FilePattern {
    /// Empty for the root.
    pub fixed: String,
    below: Option<GlobSet>,
    /// How many levels below `fixed` a match can lie, where that is bounded.
    pub depth: Option<usize>,
}

impl FilePattern {
    /// A part of the path that `exists` is taken as it stands, whatever brackets it holds.
    pub(crate) fn new(pattern: &str, exists: impl Fn(&str) -> bool) -> Result<Self, String> {
        let parts: Vec<&str> = pattern.split('/').collect();
        let is_glob = |&at: &usize| parts[at].contains(['*', '?', '[', '{']) && !exists(&parts[..=at].join("/"));
        let (fixed, rest) = parts.split_at((0..parts.len()).find(is_glob).unwrap_or(parts.len()));
        let tail = rest.join("/");
        let below = (!rest.is_empty()).then(|| set(vec![glob(&tail, true)?])).transpose()?;
        let depth = (!rest.is_empty() && !tail.contains("**")).then_some(rest.len());
        Ok(Self { fixed: fixed.join("/"), below, depth })
    }

    pub(crate) fn literal(path: &str) -> Self {
        Self { fixed: path.to_owned(), below: None, depth: None }
    }

    pub fn is_plain(&self) -> bool {
        self.below.is_none()
    }

    /// For a file that matches, its path below the fixed part; for the fixed part itself, its name.
    pub fn matched<'a>(&self, file: &'a str) -> Option<&'a str> {
        if self.below.is_none() && file == self.fixed {
            return file.rsplit('/').next();
        }
        let rest = path_below(&self.fixed, file)?;
        self.below.as_ref().is_none_or(|globs| globs.is_match(rest)).then_some(rest)
    }

    /// Whether the pattern matches `file` or a folder that it is in.
    pub fn covers(&self, file: &str) -> bool {
        self.matched(file).is_some() || file.match_indices('/').any(|(at, _)| self.matched(&file[..at]).is_some())
    }
}

/// The rest of `file`, if it lies in `folder`. The root is the empty name.
pub fn path_below<'a>(folder: &str, file: &'a str) -> Option<&'a str> {
    if folder.is_empty() {
        return (!crate::paths::is_outside(file)).then_some(file);
    }
    file.strip_prefix(folder)?.strip_prefix('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_is_named_from_the_fixed_part() {
        let matched = |pattern, file| FilePattern::new(pattern, |path| path == "a/[raw]").unwrap().matched(file);
        assert_eq!(matched("a/**/*.bvh", "a/b/WALK.BVH"), Some("b/WALK.BVH"));
        assert_eq!(matched("a/*.bvh", "a/b/walk.bvh"), None);
        assert_eq!(matched("a", "a/b/walk.bvh"), Some("b/walk.bvh"));
        assert_eq!(matched("a", "ab/walk.bvh"), None);
        assert_eq!(matched("a/walk.bvh", "a/walk.bvh"), Some("walk.bvh"));
        assert_eq!(matched("a/[raw]/*.bvh", "a/[raw]/walk.bvh"), Some("walk.bvh"));
        assert_eq!(matched("**/*.bvh", "../share/walk.bvh"), None);
    }

    #[test]
    fn names_are_chosen_and_left_out() {
        let filter = NameFilter::new(&["walk*".into(), "run [2]".into(), "!*_old".into()]).unwrap();
        let chosen = ["Walk", "walk_OLD", "run [2]", "idle"].map(|name| filter.matches(&[name]));
        assert_eq!(chosen, [true, false, true, false]);
    }
}
