//! Places as the protocol gives them: files by URI, and columns in UTF-16 code units.

use std::ops::Range;
use std::path::{Path, PathBuf};

use lsp_types::{Position, Url};

pub fn path_of(uri: &Url) -> Option<PathBuf> {
    Some(uri).filter(|uri| uri.scheme() == "file")?.to_file_path().ok()
}

pub fn uri_of(path: &Path) -> Option<Url> {
    // A URL may hold these as they are, and a URI may not.
    let escape = |text: String, c: char| text.replace(c, &format!("%{:02X}", c as u8));
    ['[', ']', '|', '^'].into_iter().fold(Url::from_file_path(path).ok()?.into(), escape).parse().ok()
}

pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, starts: [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect() }
    }

    pub fn ending(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let line = self.text[start..].lines().next().unwrap_or_default();
        let mut units = 0;
        let is_past = |(_, c): &(usize, char)| {
            units += c.len_utf16();
            units > position.character as usize
        };
        start + line.char_indices().find(is_past).map_or(line.len(), |(at, _)| at)
    }

    pub fn range(&self, bytes: &Range<usize>) -> lsp_types::Range {
        let position = |offset: usize| {
            let line = self.starts.partition_point(|&start| start <= offset) - 1;
            Position::new(line as u32, self.text[self.starts[line]..offset].encode_utf16().count() as u32)
        };
        lsp_types::Range::new(position(bytes.start), position(bytes.end))
    }
}

/// Where a line of the saved text is in the edited one: the nearest line that reads the same.
pub fn follow_line(saved: &str, edited: &str, line: u32) -> Option<u32> {
    let wanted = saved.lines().nth(line as usize)?;
    (0u32..)
        .zip(edited.lines())
        .filter(|(_, text)| *text == wanted)
        .map(|(at, _)| at)
        .min_by_key(|at| at.abs_diff(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16() {
        let lines = Lines::of("a\r\n🦴é = 1\r\n");
        assert_eq!(lines.range(&(7..9)), lsp_types::Range::new(Position::new(1, 2), Position::new(1, 3)));
        assert_eq!(
            [(1, 2), (0, 9), (7, 0)].map(|(line, column)| lines.offset(Position::new(line, column))),
            [7, 1, 15]
        );
    }

    #[test]
    fn any_path_has_a_uri() {
        let path = std::env::temp_dir().join("my rigs [old]/é#1 100%.toml");
        assert_eq!(uri_of(&path).and_then(|uri| path_of(&uri)), Some(path));
    }

    #[test]
    fn a_line_is_followed_until_it_is_edited() {
        assert_eq!(follow_line("a\nb\n", "new\na\nb\n", 1), Some(2));
        assert_eq!(follow_line("a\nb\n", "a\nc\n", 1), None);
    }
}
