//! A comment belongs to the line below it, unless a blank line parts them. Such loose comments stay
//! where they are when that line goes.

use toml_edit::{Decor, DocumentMut, Item, RawString, Table};

/// Loose comments, each with the position of the table that it is to follow.
#[derive(Default)]
pub struct Comments(Vec<(isize, String)>);

impl Comments {
    pub fn rescue_table(&mut self, table: &mut Table) {
        let before = prefix(table.decor(), "\n");
        let (loose, own) = split_loose(&before);
        self.0.push((table.position().unwrap_or_default(), loose.to_owned()));
        table.decor_mut().set_prefix(own);
    }

    /// From above a key that is about to be removed.
    pub fn rescue_key(&mut self, table: &mut Table, key: &str) {
        match table.get_mut(key) {
            Some(Item::Value(_)) => {}
            Some(Item::Table(below)) => return each_table(below, &mut |table| self.rescue_table(table)),
            Some(Item::ArrayOfTables(tables)) => return tables.iter_mut().for_each(|table| self.rescue_table(table)),
            _ => return,
        }
        let before = table.key(key).map(|key| prefix(key.leaf_decor(), "")).unwrap_or_default();
        let (loose, position) = (split_loose(&before).0, table.position().unwrap_or_default());
        let later = table.iter_mut().skip_while(|(name, _)| name.get() != key).skip(1);
        match later.filter(|(_, item)| item.is_value()).map(|(next, _)| next).next() {
            Some(mut next) if !loose.is_empty() => {
                let own = prefix(next.leaf_decor(), "");
                next.leaf_decor_mut().set_prefix(format!("{loose}\n{}", own.trim_start_matches(['\r', '\n'])));
            }
            _ => self.0.push((position, loose.to_owned())),
        }
    }

    pub fn put_back(mut self, document: &mut DocumentMut) {
        self.0.retain(|(_, text)| !text.is_empty());
        self.0.sort();
        for (after, text) in self.0.into_iter().rev() {
            let mut positions = Vec::new();
            each_table(document.as_table_mut(), &mut |table| positions.extend(header_position(table)));
            match positions.into_iter().filter(|&position| position > after).min() {
                Some(next) => each_table(document.as_table_mut(), &mut |table| {
                    if header_position(table) == Some(next) {
                        let above = format!("{text}{}", prefix(table.decor(), "\n"));
                        table.decor_mut().set_prefix(above);
                    }
                }),
                None => {
                    let trailing = format!("{text}{}", document.trailing().as_str().unwrap_or_default());
                    document.set_trailing(trailing);
                }
            }
        }
    }
}

fn header_position(table: &Table) -> Option<isize> {
    table.position().filter(|_| !table.is_implicit() && !table.is_dotted())
}

pub fn prefix(decor: &Decor, default: &str) -> String {
    decor.prefix().and_then(RawString::as_str).unwrap_or(default).to_owned()
}

/// The lines up to the last comment that a blank line follows, and the rest.
pub fn split_loose(prefix: &str) -> (&str, &str) {
    let (mut offset, mut comment_end, mut loose_end) = (0, 0, 0);
    for line in prefix.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        offset += line.len();
        if line.trim().is_empty() { loose_end = comment_end } else { comment_end = offset }
    }
    prefix.split_at(loose_end)
}

/// The table, and all below it that are not inline.
pub fn each_table(table: &mut Table, visit: &mut dyn FnMut(&mut Table)) {
    visit(table);
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(below) => each_table(below, visit),
            Item::ArrayOfTables(tables) => tables.iter_mut().for_each(|below| each_table(below, visit)),
            _ => {}
        }
    }
}
