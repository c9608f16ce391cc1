//! Merges two sets of changes to one document, a key at a time.
//!
//! Our changes are made as patches on their text, so their comments and layout stay.

use std::collections::HashMap;

use rigcast_config::Diagnostic;
use serde_json::Value as Json;

use crate::patch::Patch;
use crate::text::TomlFile;

/// The keys that tell a list's tables apart: an op's name or type, and what an adjustment or an override is about.
const IDENTIFYING: [&str; 8] = ["name", "type", "op", "chain", "joint", "look_at", "node", "clips"];

pub struct Merged {
    pub text: String,
    pub clashes: Vec<Clash>,
}

/// A key that both sides changed, each in its own way. `None` is a key that was removed.
#[derive(Debug, PartialEq)]
pub struct Clash {
    /// As a user would say it: `op.plant.weight`.
    pub key: String,
    pub ours: Option<Json>,
    pub theirs: Option<Json>,
}

/// What the base, we and they have in one place.
type Sides<'a> = [Option<&'a Json>; 3];

/// An item's name in its list, and how many before it have the same.
type Identity = (String, usize);

/// Where both changed a key, theirs stands unless `ours_wins`.
pub fn merge(file: &str, [base, ours, theirs]: [&str; 3], ours_wins: bool) -> Result<Merged, Diagnostic> {
    let parse = |text| TomlFile::parse(Default::default(), file, text);
    let mut merger = Merger { toml: parse(theirs)?, ours_wins, clashes: Vec::new() };
    let [base, ours, theirs] = [parse(base)?.json(), parse(ours)?.json(), merger.toml.json()];
    merger.merge(&Place::default(), [Some(&base), Some(&ours), Some(&theirs)])?;
    Ok(Merged { text: merger.toml.text()?, clashes: merger.clashes })
}

#[derive(Clone, Default)]
struct Place {
    keys: Vec<String>,
    /// The same, with names in place of indices.
    names: Vec<String>,
}

impl Place {
    fn at(&self, key: impl ToString, name: &str) -> Self {
        let mut place = self.clone();
        place.keys.push(key.to_string());
        place.names.push(name.to_owned());
        place
    }
}

struct Merger {
    toml: TomlFile,
    ours_wins: bool,
    clashes: Vec<Clash>,
}

/// The items of a list of tables or of names. A list of numbers is one value, and gives `None`.
fn items(list: Option<&Json>) -> Option<Vec<(Identity, &Json)>> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let mut identify = |item: &Json| {
        let name = match item {
            Json::Object(table) => IDENTIFYING.iter().find_map(|key| table.get(*key)).unwrap_or(&Json::Null),
            Json::String(_) => item,
            _ => return None,
        };
        let name =
            name.as_str().map_or_else(|| if name.is_null() { String::new() } else { name.to_string() }, str::to_owned);
        Some((name.clone(), *seen.entry(name).and_modify(|count| *count += 1).or_default()))
    };
    let items = list.map_or(Some(&[][..]), |list| list.as_array().map(Vec::as_slice))?;
    items.iter().map(|item| Some((identify(item)?, item))).collect()
}

impl Merger {
    fn merge(&mut self, place: &Place, sides @ [base, ours, theirs]: Sides) -> Result<(), Diagnostic> {
        if ours == base || ours == theirs {
            return Ok(());
        }
        if let (Some(Json::Object(own)), Some(Json::Object(_))) = (ours, theirs) {
            let removed =
                base.and_then(Json::as_object).into_iter().flatten().filter(|(key, _)| !own.contains_key(*key));
            let mut keys = own.iter().chain(removed).map(|(key, _)| key);
            return keys.try_for_each(|key| self.merge(&place.at(key, key), sides.map(|side| side?.get(key))));
        }
        if let ([Some(base), Some(ours), Some(theirs)], true) = (sides.map(items), ours.and(theirs).is_some()) {
            return self.merge_lists(place, [&base, &ours, &theirs]);
        }
        match ours {
            _ if !self.takes_ours(place, sides) => Ok(()),
            Some(ours) => self.toml.patch(&place.keys, Patch::Set(ours.clone())),
            None => self.toml.patch(&place.keys, Patch::Remove),
        }
    }

    /// For a place that we have changed. A change of theirs there too is noted as a clash.
    fn takes_ours(&mut self, place: &Place, [base, ours, theirs]: Sides) -> bool {
        if theirs != base {
            self.clashes.push(Clash { key: place.names.join("."), ours: ours.cloned(), theirs: theirs.cloned() });
        }
        theirs == base || self.ours_wins
    }

    fn merge_lists(&mut self, place: &Place, lists: [&[(Identity, &Json)]; 3]) -> Result<(), Diagnostic> {
        let sides = |wanted: &Identity| lists.map(|list| Some(list.iter().find(|(own, _)| own == wanted)?.1));
        let [base, ours, theirs] = lists.map(|list| list.iter().map(|(identity, _)| identity).collect::<Vec<_>>());
        let at = |index: usize, (name, _): &Identity| {
            place.at(index, &if name.is_empty() { (index + 1).to_string() } else { name.clone() })
        };

        let mut present = theirs.clone();
        for (index, identity) in theirs.iter().enumerate().rev() {
            let is_removed = base.contains(identity) && !ours.contains(identity);
            if is_removed && self.takes_ours(&at(index, identity), sides(identity)) {
                self.toml.patch(&at(index, identity).keys, Patch::Remove)?;
                present.remove(index);
            }
        }

        let in_both = |list: &[&Identity], other: &[&Identity]| -> Vec<Identity> {
            list.iter().filter(|identity| other.contains(identity)).map(|&identity| identity.clone()).collect()
        };
        let is_reordered = in_both(&ours, &base) != in_both(&base, &ours);
        // Each of our items that is new, or that we may have moved, goes after the one that it follows in our list.
        let mut last_placed = None;
        for &identity in &ours {
            let (found, sides) = (present.iter().position(|own| *own == identity), sides(identity));
            let next = last_placed.map_or(0, |last| last + 1);
            let index = match (found, sides) {
                (Some(found), _) if is_reordered && found < next => {
                    self.toml.patch(&at(found, identity).keys, Patch::Move(at(next - 1, identity).keys))?;
                    present[found..next].rotate_left(1);
                    next - 1
                }
                (Some(found), _) => found,
                (None, [base, Some(own), _]) if base != Some(own) && self.takes_ours(&at(next, identity), sides) => {
                    self.toml.patch(&at(next, identity).keys, Patch::Insert(own.clone()))?;
                    present.insert(next, identity);
                    next
                }
                (None, _) => continue,
            };
            if found.is_some() {
                self.merge(&at(index, identity), sides)?;
            }
            last_placed = Some(index);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const STACK: &str = "format = 1\n\n[[op]]\ntype = \"fk\"\n\n# Feet.\n[[op]]\ntype = \"plant\"\nease = 0.1\nweight = 1\n\n[[op]]\ntype = \"avoid\"\n";

    fn merged(base: &str, ours: &str, theirs: &str, ours_wins: bool) -> Merged {
        merge("a.toml", [base, ours, theirs], ours_wins).unwrap()
    }

    fn types(text: &str) -> Vec<String> {
        let json: Json = toml::from_str(text).unwrap();
        json["op"].as_array().unwrap().iter().map(|op| op["type"].as_str().unwrap().to_owned()).collect()
    }

    #[test]
    fn changes_to_neighbouring_lines_are_both_kept_with_their_comments() {
        let theirs = STACK.replace("weight = 1", "weight = 0.5 # softer");
        let result = merged(STACK, &STACK.replace("ease = 0.1", "ease = 0.3"), &theirs, false);
        assert_eq!((result.text, result.clashes), (theirs.replace("ease = 0.1", "ease = 0.3"), vec![]));
    }

    #[test]
    fn a_key_that_both_add_is_a_clash_and_is_written_once() {
        let ours = STACK.replace("weight = 1\n", "weight = 1\nmax_lod = 1\n");
        let theirs = STACK.replace("ease = 0.1", "max_lod = 2\nease = 0.1");
        let clash = Clash { key: "op.plant.max_lod".into(), ours: Some(json!(1)), theirs: Some(json!(2)) };
        let kept = merged(STACK, &ours, &theirs, false);
        assert_eq!((&kept.text, kept.clashes), (&theirs, vec![clash]));
        assert_eq!(merged(STACK, &ours, &theirs, true).text, theirs.replace("max_lod = 2", "max_lod = 1"));
    }

    #[test]
    fn an_edit_follows_its_op_when_they_insert_another() {
        let theirs = STACK.replace("format = 1\n", "format = 1\n\n[[op]]\ntype = \"pelvis\"\n");
        let result = merged(STACK, &STACK.replace("weight = 1", "weight = 0"), &theirs, false);
        assert_eq!(result.text, theirs.replace("weight = 1", "weight = 0"));
    }

    #[test]
    fn removing_what_they_changed_is_a_clash() {
        let (ours, theirs) = (STACK.replace("\n[[op]]\ntype = \"avoid\"\n", ""), format!("{STACK}limit = 10\n"));
        let kept = merged(STACK, &ours, &theirs, false);
        assert_eq!((&kept.text, &kept.clashes[0].key), (&theirs, &"op.avoid".to_owned()));
        assert_eq!(types(&merged(STACK, &ours, &theirs, true).text), ["fk", "plant"]);
        assert_eq!(types(&merged(STACK, &theirs, &ours, true).text), ["fk", "plant", "avoid"]);
    }

    #[test]
    fn names_that_both_add_to_a_list_are_all_kept_but_a_vector_is_one_value() {
        let text = |targets: &str, offset: &str| format!("targets = [{targets}]\noffset = [{offset}]\n");
        let (base, ours) = (text("\"a\", \"b\"", "0, 0"), text("\"b\", \"c\"", "1, 0"));
        let result = merged(&base, &ours, &text("\"a\", \"b\", \"d\"", "0, 1"), false);
        assert_eq!((result.text, result.clashes.len()), (text("\"b\", \"c\", \"d\"", "0, 1"), 1));
    }

    #[test]
    fn any_change_of_order_and_members_comes_through_where_they_changed_only_a_value() {
        let stack = |types: &[&str], format: u8| {
            format!("format = {format}\n")
                + &types.iter().map(|kind| format!("[[op]]\ntype = \"{kind}\"\n")).collect::<String>()
        };
        let (base, mut random) = (["a", "b", "c", "d", "e"], fastrand::Rng::with_seed(3));
        for _ in 0..200 {
            let mut ours = vec!["a", "b", "c", "d", "e", "f", "g"];
            random.shuffle(&mut ours);
            ours.truncate(random.usize(1..8));
            let result = merged(&stack(&base, 1), &stack(&ours, 1), &stack(&base, 2), false);
            assert_eq!(types(&result.text), ours);
            assert!(result.text.starts_with("format = 2") && result.clashes.is_empty());
        }
    }
}
