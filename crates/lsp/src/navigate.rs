//! Go to definition, find references, and rename.

use std::collections::BTreeMap;

use lsp_types::{
    DocumentChangeOperation, DocumentChanges, Location, OneOf, OptionalVersionedTextDocumentIdentifier, Position,
    PrepareRenameResponse, Range, RenameFile, ResourceOp, TextDocumentEdit, TextEdit, WorkspaceEdit,
};
use rigcast_config::{Kind, safe_name};
use rigcast_rig::MapSpec;

use crate::names::{Symbol, SymbolKind};
use crate::view::View;

fn symbol_at(view: View, file: &str, position: Position) -> Option<(Symbol, Range)> {
    let page = view.page(file)?;
    let word = page.words.at(page.lines.offset(position)).filter(|word| word.is_key || word.quoted)?;
    Some((Symbol::at(view, &page, word)?, page.range(word)))
}

pub fn definition(view: View, file: &str, position: Position) -> Option<Vec<Location>> {
    let (symbol, _) = symbol_at(view, file, position)?;
    let whole =
        |file: String| view.location(&file, Range::default()).filter(|_| view.plan.workspace.path(&file).is_file());
    Some(match symbol.symbol_kind {
        SymbolKind::Document(kind) => vec![whole(kind.file(&symbol.text))?],
        SymbolKind::File => vec![whole(view.plan.workspace.admit_input(&symbol.text).ok()?)?],
        _ => {
            let first = |defining| {
                let word = symbol.definitions(&defining).find(|word| word.text == symbol.text)?;
                view.location(defining.file, defining.range(word))
            };
            symbol.defining_documents(view).filter_map(first).collect()
        }
    })
}

pub fn references(view: View, file: &str, position: Position, with_definitions: bool) -> Option<Vec<Location>> {
    let mentions = symbol_at(view, file, position)?.0.mentions(view).into_iter();
    let wanted = mentions.filter(|mention| with_definitions || !mention.defines);
    Some(wanted.filter_map(|mention| view.location(mention.file, mention.range)).collect())
}

fn renamable(view: View, file: &str, position: Position) -> Result<(Symbol, Range), String> {
    let found = symbol_at(view, file, position)
        .filter(|(symbol, _)| !matches!(symbol.symbol_kind, SymbolKind::File | SymbolKind::OpType));
    let (symbol, range) =
        found.ok_or("only a rig, map, stack, chain, joint, pose, marker, profile or op's name can be renamed")?;
    let is_defined = match symbol.symbol_kind {
        SymbolKind::Document(kind) => view.text(&kind.file(&symbol.text)).is_some(),
        SymbolKind::Joint => true,
        _ => symbol.mentions(view).iter().any(|mention| mention.defines),
    };
    if is_defined {
        Ok((symbol, range))
    } else {
        Err(format!("\"{}\" is defined in no file of this workspace", symbol.text))
    }
}

pub fn prepare_rename(view: View, file: &str, position: Position) -> Result<PrepareRenameResponse, String> {
    let (symbol, range) = renamable(view, file, position)?;
    Ok(PrepareRenameResponse::RangeWithPlaceholder { range, placeholder: symbol.text })
}

/// `can_move_files` is the client's ability.
pub fn rename(
    view: View,
    file: &str,
    position: Position,
    new: &str,
    can_move_files: bool,
) -> Result<WorkspaceEdit, String> {
    let (symbol, _) = renamable(view, file, position)?;
    if new == symbol.text {
        return Ok(WorkspaceEdit::default());
    }
    check_free(view, &symbol, new)?;
    let mut edits: BTreeMap<&str, Vec<TextEdit>> = BTreeMap::new();
    for mention in symbol.mentions(view) {
        edits.entry(mention.file).or_default().push(TextEdit::new(mention.range, mention.word.spell(new)));
    }
    let edits = edits.into_iter().filter_map(|(file, edits)| Some((view.uri(file)?, edits)));
    let SymbolKind::Document(kind) = symbol.symbol_kind else { return Ok(WorkspaceEdit::new(edits.collect())) };

    let uris = view.uri(&kind.file(&symbol.text)).zip(view.uri(&kind.file(new))).filter(|_| can_move_files);
    let (old_uri, new_uri) = uris.ok_or("this renames a file, which the editor does not offer to do")?;
    let edit = |(uri, edits): (_, Vec<TextEdit>)| {
        let text_document = OptionalVersionedTextDocumentIdentifier { uri, version: None };
        DocumentChangeOperation::Edit(TextDocumentEdit {
            text_document,
            edits: edits.into_iter().map(OneOf::Left).collect(),
        })
    };
    let moved = ResourceOp::Rename(RenameFile { old_uri, new_uri, options: None, annotation_id: None });
    let operations = edits.map(edit).chain([DocumentChangeOperation::Op(moved)]).collect();
    Ok(WorkspaceEdit { document_changes: Some(DocumentChanges::Operations(operations)), ..WorkspaceEdit::default() })
}

fn check_free(view: View, symbol: &Symbol, new: &str) -> Result<(), String> {
    let is_illegal = match symbol.symbol_kind {
        SymbolKind::Document(_) => new.split('/').any(|part| safe_name(part) != part),
        SymbolKind::Pose => [MapSpec::AUTO, MapSpec::REST].contains(&new),
        _ => false,
    };
    if is_illegal || new.trim().is_empty() {
        return Err(format!("\"{new}\" cannot be used as this name"));
    }
    let defines = |page: &_, text: &str| symbol.definitions(page).any(|word| word.text == text);
    let clash = match symbol.symbol_kind {
        SymbolKind::Document(kind) => Some(kind.file(new)).filter(|file| view.text(file).is_some()),
        // Two rigs may each have one of the two names: that is how a misspelt chain is brought into line.
        SymbolKind::Chain => {
            let mut rigs = view.pages(|kind, _| kind == Kind::Rig).collect::<Vec<_>>().into_iter();
            rigs.find(|rig| defines(rig, &symbol.text) && defines(rig, new)).map(|rig| rig.file.to_owned())
        }
        _ => symbol
            .defining_documents(view)
            .find(|defining| defines(defining, new))
            .map(|defining| defining.file.to_owned()),
    };
    clash.map_or(Ok(()), |file| Err(format!("\"{new}\" is taken, in {file}")))
}
