//! What the word under the cursor means.

use std::fmt::Write;

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};
use rigcast_rig::{find_joint, joint_labels};

use crate::names::{Symbol, SymbolKind};
use crate::schema::{OPS, Schema};
use crate::view::{ParsedDocument, View};
use crate::words::Word;

pub fn hover(view: View, file: &str, position: Position) -> Option<Hover> {
    let page = view.page(file)?;
    let word = page.words.at(page.lines.offset(position))?;
    let of_name =
        Symbol::at(view, &page, word).map(|symbol| describe_name(view, &symbol)).filter(|text| !text.is_empty());
    let value = of_name.or_else(|| describe_key(&page, word))?;
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
    Some(Hover { contents, range: Some(page.range(word)) })
}

fn describe_key(page: &ParsedDocument, word: &Word) -> Option<String> {
    let schemas = (1..=word.path.len()).rev().filter_map(|length| Schema::at(page, &word.path[..length]));
    let schema = schemas.take(if word.is_key { 1 } else { 2 }).find(|schema| schema.description().is_some())?;
    let mut text = schema.description()?.to_owned();
    if let Some(default) = schema.default() {
        write!(text, "\n\nDefault: `{default}`").ok()?;
    }
    for (value, about) in schema.choices().into_iter().filter(|(value, _)| value.is_string()) {
        write!(text, "\n- `{value}` {}", about.unwrap_or_default().replace('\n', " ")).ok()?;
    }
    Some(text)
}

fn describe_name(view: View, symbol: &Symbol) -> String {
    let mut parts = Vec::new();
    match symbol.symbol_kind {
        SymbolKind::OpType => {
            let op = OPS.iter().find(|op| op.name == symbol.text);
            parts.extend(op.map(|op| format!("{}\n\n{}", op.summary, verbatim("toml", op.example))));
        }
        SymbolKind::Joint => {
            for rig in &symbol.owners {
                let Some(skeleton) = view.engine.rig_skeleton(view.plan, rig) else { continue };
                let Some(joint) = find_joint(&skeleton, &symbol.text) else { continue };
                let labels = joint_labels(&skeleton);
                let mut path: Vec<&str> =
                    skeleton.ancestors_and_self(joint).map(|joint| labels[joint].as_str()).collect();
                path.reverse();
                parts.push(verbatim("text", &format!("{rig}: {}", path.join(" > "))));
            }
        }
        SymbolKind::Chain => {
            for defining in symbol.defining_documents(view) {
                let end =
                    |end: &str| defining.words.values(&["chains".into(), (&symbol.text).into(), end.into()]).join("");
                if !end("from").is_empty() {
                    parts.push(verbatim("text", &format!("{}: from {} to {}", defining.name, end("from"), end("to"))));
                }
            }
        }
        _ => {}
    }
    parts.join("\n")
}

/// A code block that no name inside it can end.
fn verbatim(language: &str, text: &str) -> String {
    let fence = "`".repeat(3 + text.matches('`').count());
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}
