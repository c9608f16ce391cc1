//! Names made legal and distinct for a format that is strict about them.

use std::collections::{HashMap, HashSet};

/// ASCII letters, digits and underscores, with no digit first.
pub fn identifier(name: &str) -> String {
    let legal: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if legal.starts_with(|c: char| !c.is_ascii_digit()) { legal } else { format!("_{legal}") }
}

/// The first of each name keeps it; later ones get `_2`, `_3` and so on.
pub fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    let names: Vec<String> = names.collect();
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let mut result = Vec::with_capacity(names.len());
    for name in &names {
        let count = counts.entry(name).or_default();
        *count += 1;
        while *count > 1 && !taken.insert(format!("{name}_{count}")) {
            *count += 1;
        }
        result.push(if *count == 1 { name.clone() } else { format!("{name}_{count}") });
    }
    result
}
