//! The TOML parser's complaints, in the words of someone who does not know TOML.

use crate::Diagnostic;

/// `text` is what the parser points at, in `line`.
pub(crate) fn explain(complaint: &str, text: &str, line: &str) -> Diagnostic {
    let is = |starts: &[&str]| starts.iter().any(|start| complaint.starts_with(start));
    // The parser takes a bare word for whatever begins with its first letter.
    let is_bare_word = is(&["string values must be quoted", "invalid boolean", "invalid float"])
        && text.starts_with(|first: char| !first.is_ascii_digit() && !"+-".contains(first));
    let (message, help): (&str, String) = if line.contains(['“', '”', '‘', '’']) {
        ("this line has curly quotes", "use straight quotes: \"".into())
    } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        (complaint, "this line has a no-break or other special space; type a plain one".into())
    } else if line.starts_with("```") {
        (complaint, "remove this Markdown fence".into())
    } else if line.contains('\\') {
        let is_escape = complaint.contains("escape") || complaint.contains("unicode");
        (
            if is_escape { "within double quotes, a backslash starts an escape" } else { complaint },
            "write / between folders, on Windows too, or put the path in 'single quotes'".into(),
        )
    } else if is_bare_word && ["true", "false"].contains(&text.to_lowercase().as_str()) {
        ("true and false are written in lower case", format!("write {}", text.to_lowercase()))
    } else if is_bare_word {
        ("text must be in quotes", format!("write \"{text}\""))
    } else if is(&["key with no value"]) && line.contains(':') {
        ("a key and its value are joined by =", format!("write {}", line.trim().replacen(':', " =", 1)))
    } else if is(&["duplicate key"]) {
        ("this key is given twice", "keep one of them".into())
    } else if has_decimal_comma(line) {
        ("a number has a decimal point, and no comma", format!("write {}", line.trim().replacen(',', ".", 1)))
    } else {
        return Diagnostic::error(complaint);
    };
    Diagnostic::error(message).with_help(help)
}

fn has_decimal_comma(line: &str) -> bool {
    let value = line.split_once('=').and_then(|(_, rest)| rest.split('#').next()).unwrap_or_default().trim();
    value.contains(',') && value.replacen(',', ".", 1).parse::<f64>().is_ok()
}
