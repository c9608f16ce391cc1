//! Output paths with `{placeholders}`.

use crate::{Diagnostic, safe_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// The source's path below its glob's fixed part, plus the take where the file has several.
    Clip,
    /// The last part of that.
    Name,
    /// That path without the take.
    File,
    Target,
    Rule,
}

impl Placeholder {
    const ALL: [(&str, Self); 5] = [
        ("clip", Self::Clip),
        ("name", Self::Name),
        ("file", Self::File),
        ("target", Self::Target),
        ("rule", Self::Rule),
    ];
}

#[derive(Clone, Debug)]
pub struct Template {
    /// Each placeholder, with the text before it.
    parts: Vec<(String, Placeholder)>,
    end: String,
}

impl Template {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let (mut parts, mut rest) = (Vec::new(), text);
        while let Some((before, after)) = rest.split_once('{') {
            let (name, after) = after.split_once('}').ok_or_else(|| Diagnostic::error("a { has no closing }"))?;
            let Some(&(_, placeholder)) = Placeholder::ALL.iter().find(|(known, _)| *known == name) else {
                let known = Placeholder::ALL.map(|(known, _)| format!("{{{known}}}")).join(", ");
                return Err(
                    Diagnostic::error(format!("no placeholder {{{name}}}")).with_help(format!("there are {known}"))
                );
            };
            parts.push((before.to_owned(), placeholder));
            rest = after;
        }
        if text.contains(char::is_control) {
            return Err(Diagnostic::error("a path cannot hold a tab or a line break")
                .with_help("write / between folders, on Windows too"));
        }
        Ok(Self { parts, end: rest.to_owned() })
    }

    pub fn has(&self, placeholder: Placeholder) -> bool {
        self.parts.iter().any(|(_, used)| *used == placeholder)
    }

    /// Whether each clip gets a file of its own.
    pub fn is_per_clip(&self) -> bool {
        self.has(Placeholder::Clip) || self.has(Placeholder::Name)
    }

    /// The text after the last placeholder, which holds the extension.
    pub fn end(&self) -> &str {
        &self.end
    }

    /// A value may name folders, but never leads out of the one that it is put in.
    pub fn fill<'a>(&self, value: impl Fn(Placeholder) -> &'a str) -> String {
        self.fixed_start(|placeholder| Some(value(placeholder)))
    }

    /// The path up to the first placeholder that has no value.
    pub fn fixed_start<'a>(&self, value: impl Fn(Placeholder) -> Option<&'a str>) -> String {
        let mut path = String::with_capacity(96);
        for (before, placeholder) in &self.parts {
            path.push_str(before);
            let Some(value) = value(*placeholder) else { return path };
            for (index, part) in value.split('/').enumerate() {
                path.push_str(if index == 0 { "" } else { "/" });
                path.push_str(&safe_name(part));
            }
        }
        path + &self.end
    }
}
