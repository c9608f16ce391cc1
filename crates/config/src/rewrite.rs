//! Carries an edit of a document's text back into its file, leaving every other byte as it was.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// For each line of `new`, its index in `old`, if it is unchanged. Line endings do not count.
fn unchanged_lines(old: &str, new: &str) -> Vec<Option<usize>> {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let mut origins = vec![None; new.len()];
    for step in capture_diff_slices(Algorithm::Myers, &old, &new).iter().filter(|step| step.tag() == DiffTag::Equal) {
        step.new_range().zip(step.old_range()).for_each(|(new, old)| origins[new] = Some(old));
    }
    origins
}

/// Makes in `original` the changes that turn `before` into `after`.
///
/// `before` is `original` as a TOML printer gives it back, which may regroup dotted keys and drop line endings.
/// `None` if a change touches a line that the printer had moved or respelled.
pub fn replay_edit(original: &str, before: &str, after: &str) -> Option<String> {
    let lines: Vec<&str> = original.split_inclusive('\n').collect();
    let (in_original, in_before) = (unchanged_lines(original, before), unchanged_lines(before, after));
    let mut is_kept = vec![false; in_original.len()];
    // Slot N holds the new lines that go before line N of the original.
    let (mut inserted, mut slot) = (vec![Vec::new(); lines.len() + 1], 0);
    for (line, origin) in after.lines().zip(in_before) {
        match origin {
            Some(origin) => {
                is_kept[origin] = true;
                slot = in_original[origin].map_or(slot, |index| index + 1);
            }
            None => inserted[slot].push(line),
        }
    }
    let mut is_removed = vec![false; lines.len()];
    for (index, _) in in_original.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
        is_removed[(*index)?] = true;
    }
    let ending = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let mut text = String::with_capacity(after.len());
    for (index, new_lines) in inserted.iter().enumerate() {
        if !new_lines.is_empty() && !text.is_empty() && !text.ends_with('\n') {
            text += ending;
        }
        text.extend(new_lines.iter().flat_map(|line| [line, ending]));
        text.extend(lines.get(index).filter(|_| !is_removed[index]).copied());
    }
    Some(text)
}

/// A document's text. A byte-order mark chooses the encoding, and is left out.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// `text` in the encoding of the file that it replaces. Lines that are not UTF-8, such as a comment in Shift-JIS,
/// keep their bytes. `None` if such a line has been changed, since its bytes would be lost.
pub fn encode_like(original: &[u8], text: &str) -> Option<Vec<u8>> {
    let (encoding, mark_length) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    let (mark, body) = original.split_at(mark_length);
    let (old_text, is_lossy) = encoding.decode_without_bom_handling(body);
    let (mut bytes, text) = (mark.to_vec(), text.trim_start_matches('\u{feff}'));
    if encoding != UTF_8 {
        let unit_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        bytes.extend(text.encode_utf16().flat_map(unit_bytes));
        return (!is_lossy).then_some(bytes);
    }
    let old_lines: Vec<&[u8]> = body.split_inclusive(|&byte| byte == b'\n').collect();
    let origins = if is_lossy { unchanged_lines(&old_text, text) } else { Vec::new() };
    for (index, line) in text.split_inclusive('\n').enumerate() {
        if is_lossy && line.contains(char::REPLACEMENT_CHARACTER) {
            bytes.extend(old_lines[origins[index]?].trim_ascii_end());
            bytes.extend(line[line.trim_ascii_end().len()..].bytes());
        } else {
            bytes.extend(line.bytes());
        }
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_leaves_other_lines_with_their_endings_and_their_order() {
        let original = "a.x = 1\r\nb = 2\na.y = 3\r\nc = 4";
        let replayed = |after| replay_edit(original, "a.x = 1\na.y = 3\nb = 2\nc = 4\n", after);
        assert_eq!(replayed("a.x = 1\na.y = 3\nb = 2\nc = 4\n").unwrap(), original);
        assert_eq!(replayed("a.x = 5\na.y = 3\nb = 2\nc = 4\n").unwrap(), original.replace('1', "5"));
        assert_eq!(replayed("a.x = 1\na.y = 3\nb = 2\nc = 4\nd = 6\n").unwrap(), format!("{original}\r\nd = 6\r\n"));
        assert_eq!(replayed("a.x = 1\nc = 4\n"), None);
    }

    #[test]
    fn a_file_keeps_its_encoding_and_the_bytes_that_are_not_text() {
        let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
        assert_eq!(encode_like(&utf16("\u{feff}a = 1"), "a = 'é'").unwrap(), utf16("\u{feff}a = 'é'"));
        assert_eq!(encode_like("\u{feff}a = 1".as_bytes(), "a = 2").unwrap(), "\u{feff}a = 2".as_bytes());
        let latin = b"# caf\xe9 \r\na = 1 # caf\xe8\r\nb = 2\r\n";
        let edited = |from, to| encode_like(latin, &decode(latin).replace(from, to));
        assert_eq!(edited("2", "3").unwrap(), b"# caf\xe9 \r\na = 1 # caf\xe8\r\nb = 3\r\n");
        assert_eq!(edited("1", "3"), None);
    }
}
