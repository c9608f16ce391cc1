//! Respells the parts of valid usda that `openusd` does not parse. Lines keep their numbers.

/// Types that it lacks, with ones that are written alike. No attribute that is read here has them.
const TYPES: [(&str, &str); 5] = [
    ("uint[", "int64["),
    ("uint64[", "double["),
    ("pathExpression", "string"),
    ("opaque ", "token "),
    ("group ", "token "),
];

pub fn respelt(text: &str) -> String {
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(first) = rest.chars().next() {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let length = match first {
            '/' if rest.starts_with("//") => {
                out.push('#');
                until(rest, 0, "\n")
            }
            '#' => until(rest, 0, "\n"),
            '/' if rest.starts_with("/*") => until(rest, 2, "*/"),
            '<' => until(rest, 1, ">"),
            '@' if rest.starts_with("@@@") => until(rest, 3, "@@@"),
            '@' => until(rest, 1, "@"),
            '"' | '\'' => string_length(rest),
            '.' | '0'..='9' if rest.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) => {
                let length = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
                let digits = &rest[..length];
                out.extend([if first == '.' { "0" } else { "" }, digits, if digits.ends_with('.') { "0" } else { "" }]);
                rest = &rest[length..];
                continue;
            }
            _ if is_word(first) => {
                let is_declaration = |name: &str| !rest[name.len()..].trim_start().starts_with(['=', '(']);
                if let Some((name, known)) =
                    TYPES.iter().find(|(name, _)| rest.starts_with(name) && is_declaration(name))
                {
                    out.push_str(known);
                    rest = &rest[name.len()..];
                    continue;
                }
                rest.find(|c: char| !is_word(c) && c != ':').unwrap_or(rest.len())
            }
            _ => first.len_utf8(),
        };
        out.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    out
}

/// The length up to and including `end`, which is looked for from `start` on.
fn until(text: &str, start: usize, end: &str) -> usize {
    text[start..].find(end).map_or(text.len(), |at| start + at + end.len())
}

fn string_length(text: &str) -> usize {
    let quote = if text.starts_with("\"\"\"") || text.starts_with("'''") { &text[..3] } else { &text[..1] };
    let mut characters = text.char_indices().skip(quote.len());
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if text[at..].starts_with(quote) {
            return at + quote.len();
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::respelt;

    #[test]
    fn only_code_is_respelt() {
        assert_eq!(respelt("float3 a1 = (.5, -5., 1.e3) // it's\n"), "float3 a1 = (0.5, -5.0, 1.0e3) #// it's\n");
        assert_eq!(respelt("uint[] group = [1]"), "int64[] group = [1]");
        let quoted = "asset a = @http://x/.5@ string b = \"\\\" .5 //\" rel c = </A.b> float d:uint[";
        assert_eq!(respelt(quoted), quoted);
    }
}
