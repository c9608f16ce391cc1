//! The modules of the solver's crates depend one way.

use std::collections::{BTreeMap, BTreeSet};

use crate::harness::repository;

/// Each top-level module of a crate, with the others that it names through `crate::`.
fn dependencies(package: &str) -> BTreeMap<String, BTreeSet<String>> {
    let root = repository().join("crates").join(package).join("src");
    let mut found: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        let top = entry.path().strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
        let (module, text) = (top.trim_end_matches(".rs"), std::fs::read_to_string(entry.path()).unwrap());
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let paths = code.flat_map(|line| line.split("crate::").skip(1));
        let used = paths.map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap());
        found.entry(module.to_owned()).or_default().extend(used.filter(|used| *used != module).map(str::to_owned));
    }
    found
}

#[test]
fn no_modules_form_a_circle() {
    for package in ["math", "rig", "retarget"] {
        let mut left = dependencies(package);
        assert!(left.len() > 3, "{package}: {left:?}");
        let modules: Vec<String> = left.keys().cloned().collect();
        for (module, used) in &left {
            // An import through the crate's root would hide a circle.
            let hidden = used.iter().find(|used| !modules.contains(used) && *used != "vectorised");
            assert_eq!(hidden, None, "{package}::{module} must name the module that it imports from");
        }
        while let Some(free) = left.iter().find(|(_, used)| used.iter().all(|used| !left.contains_key(used))) {
            left.remove(&free.0.clone());
        }
        assert!(left.is_empty(), "in {package}, these are in or above a circle: {left:?}");
    }
}
