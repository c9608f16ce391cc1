//! The naming conventions that we know, read from `families.txt`.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::words::{Name, Slot};

pub(crate) struct Family {
    pub name: &'static str,
    /// The prefix's letters, in lower case.
    prefix: String,
    slots: Vec<(String, Slot)>,
    marks: Vec<String>,
}

static FAMILIES: LazyLock<Vec<Family>> = LazyLock::new(|| {
    include_str!("families.txt").lines().filter(|line| !line.starts_with('#')).map(Family::parse).collect()
});

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}

impl Family {
    fn parse(line: &'static str) -> Self {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        let stems = |cell: &'static str| {
            cell.split(',').filter(|name| !name.is_empty()).map(|name| Name::alone(name.trim()).stem)
        };
        let slots = Slot::ALL.into_iter().zip(&cells[2..]);
        Self {
            name: cells[0],
            prefix: letters(cells[1]),
            slots: slots.flat_map(|(slot, cell)| stems(cell).map(move |stem| (stem, slot))).collect(),
            marks: stems(cells[2 + Slot::ALL.len()]).collect(),
        }
    }

    /// The family that spells every limb joint and mark as `names` do, and the most of the others.
    pub fn of(names: &[Name], spellings: &[&str]) -> Option<&'static Self> {
        let stems: HashSet<&str> = names.iter().map(|name| name.stem.as_str()).collect();
        let spellings: Vec<String> = spellings.iter().map(|spelling| letters(spelling)).collect();
        let has_limbs = |family: &&Self| {
            family.slots.iter().all(|(stem, slot)| !slot.is_limb() || stems.contains(&**stem))
                && family.marks.iter().all(|mark| stems.contains(&**mark))
        };
        let similarity = |family: &&Self| {
            let all = family.slots.iter().map(|(stem, _)| stem).chain(&family.marks);
            let found: i32 = all.map(|stem| if stems.contains(&**stem) { 2 } else { -3 }).sum();
            let prefixed = !family.prefix.is_empty() && spellings.iter().any(|name| name.starts_with(&family.prefix));
            found + 5 * i32::from(prefixed)
        };
        FAMILIES.iter().rev().filter(has_limbs).max_by_key(similarity)
    }

    pub fn slot_of(&self, name: &Name) -> Option<Slot> {
        let fits = |(stem, slot): &&(String, Slot)| *stem == name.stem && slot.is_sided() == name.side.is_some();
        self.slots.iter().find(fits).map(|(_, slot)| *slot)
    }
}
