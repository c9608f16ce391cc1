//! Where the shared cache is: what the manifest says, unless the environment says otherwise.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::paths::resolved;
use crate::{Diagnostic, Workspace};

const LOCATION: &str = "RIGCAST_SHARED_CACHE";
const WRITE: &str = "RIGCAST_SHARED_CACHE_WRITE";

/// A cache that several machines share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SharedCache {
    /// A folder, or `s3://BUCKET/PREFIX`. The variable RIGCAST_SHARED_CACHE overrides it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// Uploads what is solved here. The variable RIGCAST_SHARED_CACHE_WRITE overrides it.
    pub write: bool,
    /// The seconds that a silent or slow store may cost before the build goes on without it.
    #[schemars(range(min = 1, max = 600))]
    pub timeout: u32,
}

impl Default for SharedCache {
    fn default() -> Self {
        Self { location: None, write: false, timeout: 10 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreSettings {
    pub place: StorePlace,
    pub write: bool,
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StorePlace {
    Folder(PathBuf),
    Bucket { name: String, prefix: String },
}

/// As a location that means the same from any folder.
impl fmt::Display for StorePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Bucket { name, prefix } => f.write_str(format!("s3://{name}/{prefix}").trim_end_matches('/')),
        }
    }
}

impl Workspace {
    /// The shared cache in effect, if any. A mistake is a warning, since a build can do without.
    pub fn shared_cache(&self) -> Result<Option<StoreSettings>, Diagnostic> {
        self.shared_cache_under(|name| std::env::var(name).ok())
    }

    /// Whether its manifest names a store that `other`'s does not, or allows writing where that does not.
    pub fn shares_more_than(&self, other: &Self) -> bool {
        let says = |workspace: &Self| workspace.manifest.value.clone().unwrap_or_default().shared_cache;
        let (ours, theirs) = (says(self), says(other));
        ours.location.is_some() && ours.location != theirs.location || ours.write && !theirs.write
    }

    fn shared_cache_under(
        &self,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<StoreSettings>, Diagnostic> {
        let variable = |name| variable(name).filter(|text| !text.trim().is_empty());
        let written = self.manifest.valid().map(|manifest| manifest.shared_cache.clone()).unwrap_or_default();
        let unused = |why: &str| Diagnostic::warning(format!("the shared cache is not used: {why}"));
        let place = match (variable(LOCATION), &written.location) {
            (Some(location), _) => self.store_place(&location).map_err(|why| unused(&format!("{LOCATION} {why}")))?,
            (None, Some(location)) => self.store_place(location).map_err(|why| {
                let mut at = self.manifest.locate(&["shared_cache".into(), "location".into()], false);
                // The line would be shown, and may hold keys.
                at.span.take_if(|_| location.contains(['@', '?']));
                unused(&format!("its location {why}")).at(at)
            })?,
            (None, None) => None,
        };
        let write = match variable(WRITE).map(|text| text.trim().to_lowercase()).as_deref() {
            None => written.write,
            Some("true" | "1" | "yes" | "on") => true,
            Some("false" | "0" | "no" | "off") => false,
            Some(_) => return Err(unused(&format!("{WRITE} must be true or false"))),
        };
        Ok(place.map(|place| StoreSettings { place, write, timeout: Duration::from_secs(written.timeout.into()) }))
    }

    fn store_place(&self, location: &str) -> Result<Option<StorePlace>, &'static str> {
        let location = location.trim().replace('\\', "/");
        match location.split_once("://") {
            None if location.is_empty() || location.eq_ignore_ascii_case("off") => Ok(None),
            None if location.starts_with('~') => Err("starts with ~, which only a shell knows; write the path out"),
            None => Ok(Some(StorePlace::Folder(resolved(&self.root.join(location))))),
            Some((_, rest)) if rest.contains(['@', '?']) => Err("may hold no keys or options; see RIGCAST_S3_*"),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("s3") => {
                let (name, prefix) = rest.split_once('/').unwrap_or((rest, ""));
                let is_name = name.starts_with(|first: char| first.is_ascii_alphanumeric())
                    && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter));
                let bucket = StorePlace::Bucket { name: name.into(), prefix: prefix.trim_matches('/').into() };
                is_name.then_some(Some(bucket)).ok_or("names no bucket; a server's address goes in RIGCAST_S3_ENDPOINT")
            }
            Some(_) => Err("must be a folder or s3://BUCKET/PREFIX; a server's address goes in RIGCAST_S3_ENDPOINT"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(table: &str, variables: &[(&str, &str)]) -> Result<Option<(String, bool)>, Diagnostic> {
        let overlay = [(crate::MANIFEST.to_owned(), format!("format = 1\n[shared_cache]\n{table}"))].into();
        let workspace = Workspace::load("/studio/game".as_ref(), &overlay);
        let variable = |name: &str| Some(variables.iter().find(|(known, _)| *known == name)?.1.to_owned());
        let settings = workspace.shared_cache_under(variable)?;
        Ok(settings.map(|settings| (settings.place.to_string().replace('\\', "/"), settings.write)))
    }

    #[test]
    fn the_environment_overrides_the_manifest_unless_it_is_empty() {
        let table = "location = '..\\cache\\'\nwrite = true";
        assert_eq!(settings(table, &[(LOCATION, ""), (WRITE, "")]), Ok(Some(("/studio/cache".into(), true))));
        let variables = [(LOCATION, "S3://anim/game/\n"), (WRITE, "False")];
        assert_eq!(settings(table, &variables), Ok(Some(("s3://anim/game".into(), false))));
        assert_eq!(settings(table, &[(LOCATION, "off")]), Ok(None));
        assert!(settings(table, &[(WRITE, "maybe")]).unwrap_err().message.contains(WRITE));
    }

    #[test]
    fn a_location_can_name_no_server_and_shows_no_keys() {
        for location in ["s3://id:hush@anim", "s3://anim?key=hush", "s3://127.0.0.1:8333/a", "http://a/b", "s3://.."] {
            let warning = settings(&format!("location = '{location}'"), &[]).unwrap_err();
            assert!(warning.message.contains("RIGCAST_S3_") && !format!("{warning:?}").contains("hush"), "{warning}");
        }
    }
}
