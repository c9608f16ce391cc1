//! What the word under the cursor means.

use std::fmt::Write;

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};
use rigcast_retarget::tooling::{find_joint, joint_labels};

use crate::names::{Sort, Symbol};
use crate::schema::{OPS, Schema};
use crate::view::{Page, View};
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

fn describe_key(page: &Page, word: &Word) -> Option<String> {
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
    match symbol.sort {
        Sort::OpType => {
            let op = OPS.iter().find(|op| op.name == symbol.text);
            parts.extend(op.map(|op| format!("{}\n\n{}", op.summary, verbatim("toml", op.example))));
        }
        Sort::Joint => {
            for rig in &symbol.owners {
                let Some(skeleton) = view.engine.rig_skeleton(view.plan, rig) else { continue };
                let Some(joint) = find_joint(&skeleton, &symbol.text) else { continue };
                let labels = joint_labels(&skeleton);
                let mut lineage: Vec<&str> = skeleton.lineage(joint).map(|joint| labels[joint].as_str()).collect();
                lineage.reverse();
                parts.push(verbatim("text", &format!("{rig}: {}", lineage.join(" > "))));
            }
        }
        Sort::Chain => {
            for home in symbol.homes(view) {
                let end = |end: &str| home.words.values(&["chains".into(), (&symbol.text).into(), end.into()]).join("");
                if !end("from").is_empty() {
                    parts.push(verbatim("text", &format!("{}: from {} to {}", home.name, end("from"), end("to"))));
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
