//! What can be typed at the cursor.

use std::collections::BTreeMap;
use std::fs;

use lsp_types::{CompletionItem, CompletionItemKind, CompletionTextEdit, Documentation, Position, TextEdit};
use rigcast_config::Kind;
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::{MapSpec, Part, joint_labels};

use crate::names::{Name, Symbol, SymbolKind};
use crate::schema::{OPS, Schema};
use crate::text::Lines;
use crate::view::{ParsedDocument, View};
use crate::words::{Word, Words};

/// A name or value, with its documentation.
type Candidate = (String, Option<String>);

pub fn complete(view: View, file: &str, position: Position) -> Option<Vec<CompletionItem>> {
    let text = view.text(file)?;
    let lines = Lines::of(text);
    let cursor = lines.offset(position);
    // Where nothing is typed yet, a stand-in letter shows what would be.
    let typed = Words::of(text).at(cursor).map(|word| word.bytes.clone());
    let probed = if typed.is_some() { text.to_owned() } else { format!("{}x{}", &text[..cursor], &text[cursor..]) };
    let page = ParsedDocument::new(file, &probed)?;
    let word = page.words.at(cursor)?;
    let mut bytes = typed.unwrap_or(cursor..cursor);
    let quote = text[bytes.clone()].chars().next().filter(|_| word.quoted);
    if quote.is_some_and(|quote| bytes.len() < 2 || !text[bytes.clone()].ends_with(quote)) {
        // An open string runs to the end of its line, and what follows the cursor is not the name's.
        bytes.end = cursor;
    }
    let range = lines.range(&bytes);
    let item = |(label, about): Candidate, new_text: String, kind| CompletionItem {
        filter_text: Some(quote.into_iter().chain(label.chars()).chain(quote).collect()),
        label,
        kind: Some(kind),
        documentation: about.map(Documentation::String),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit { range, new_text })),
        ..CompletionItem::default()
    };

    let mut items = Vec::new();
    if let Some(name) = Name::of(page.kind, word) {
        for candidate in names(view, &page, word, name).into_iter().filter(|(name, _)| !is_taken(&page, word, name)) {
            let spelled = word.spell(&candidate.0);
            items.push(item(candidate, spelled, CompletionItemKind::REFERENCE));
        }
    } else if word.is_key {
        let has_value = probed[word.bytes.end..].trim_start_matches([' ', '\t']).starts_with(['=', '.']);
        for (key, schema) in Schema::at(&page, &word.path[..word.path.len() - 1])?.keys() {
            if !is_taken(&page, word, key) && (schema.is_table() || !word.in_header) {
                let spelled = word.spell(key) + if has_value || word.in_header { "" } else { " = " };
                items.push(item(
                    (key.into(), schema.description().map(Into::into)),
                    spelled,
                    CompletionItemKind::PROPERTY,
                ));
            }
        }
    } else {
        for (value, about) in Schema::at(&page, &word.path)?.choices() {
            let label = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            items.push(item((label, about.map(Into::into)), value.to_string(), CompletionItemKind::ENUM_MEMBER));
        }
    }
    items.iter_mut().enumerate().for_each(|(place, item)| item.sort_text = Some(format!("{place:05}")));
    Some(items)
}

/// Whether the table that `word` is a key of has that key already.
fn is_taken(page: &ParsedDocument, word: &Word, key: &str) -> bool {
    let path = word.beside(key);
    word.is_key && !word.in_header && page.words.0.iter().any(|other| other.path == path && other.bytes != word.bytes)
}

fn names(view: View, page: &ParsedDocument, word: &Word, name: Name) -> Vec<Candidate> {
    let plain = |names: &[&str]| names.iter().map(|&name| (name.to_owned(), None)).collect::<Vec<Candidate>>();
    let symbol = Symbol { symbol_kind: name.symbol_kind, text: word.text.clone(), owners: name.owners(view, page) };
    let mut candidates = match name.symbol_kind {
        SymbolKind::Chain if name.defines => return Part::all().map(|part| (part.chain_name(), None)).collect(),
        _ if name.defines => return Vec::new(),
        SymbolKind::File => return files(view, &word.text),
        SymbolKind::OpType => {
            return OPS.iter().map(|op| (op.name.to_string(), Some(op.summary.to_string()))).collect();
        }
        SymbolKind::Joint => joints(view, &symbol),
        SymbolKind::Pose if page.kind == Kind::Map => plain(&[MapSpec::AUTO, MapSpec::REST]),
        SymbolKind::Document(Kind::Stack) => plain(&StackSpec::BUILT_IN),
        _ => Vec::new(),
    };
    let mut defined = BTreeMap::new();
    if let SymbolKind::Document(wanted) = name.symbol_kind {
        let documents =
            view.texts().filter_map(|(file, _)| Some((file, Kind::of(file).filter(|of| of.0 == wanted)?.1)));
        defined.extend(documents.map(|(file, name)| (name.to_owned(), Some(file.to_owned()))));
    } else if name.symbol_kind != SymbolKind::Joint || candidates.is_empty() {
        for defining in symbol.defining_documents(view) {
            defined
                .extend(symbol.definitions(&defining).map(|word| (word.text.clone(), Some(defining.file.to_owned()))));
        }
    }
    candidates.retain(|(name, _)| !defined.contains_key(name));
    defined.into_iter().chain(candidates).collect()
}

/// In the order of the hierarchy.
fn joints(view: View, symbol: &Symbol) -> Vec<Candidate> {
    let mut seen = std::collections::HashSet::new();
    let mut candidates = Vec::new();
    for skeleton in symbol.owners.iter().filter_map(|rig| view.engine.rig_skeleton(view.plan, rig)) {
        let labels = joint_labels(&skeleton);
        for (joint, label) in labels.iter().enumerate().filter(|(_, label)| seen.insert(label.to_string())) {
            candidates.push((label.clone(), skeleton.parent(joint).map(|parent| format!("below {}", labels[parent]))));
        }
    }
    candidates
}

/// What is in the folder that has been typed so far.
fn files(view: View, typed: &str) -> Vec<Candidate> {
    let folder = &typed[..typed.rfind('/').map_or(0, |slash| slash + 1)];
    let workspace = &view.plan.workspace;
    let entries = workspace.admit(folder).ok().and_then(|folder| fs::read_dir(workspace.path(&folder)).ok());
    let candidate = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
        Some((format!("{folder}{name}{}", if entry.path().is_dir() { "/" } else { "" }), None))
    };
    let mut candidates: Vec<Candidate> = entries.into_iter().flatten().flatten().filter_map(candidate).collect();
    candidates.sort();
    candidates
}
