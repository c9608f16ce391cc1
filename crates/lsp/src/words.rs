//! Every key and scalar of a TOML text, with its path. It works from tokens, so that it still finds
//! its way in a line that is half typed.

use std::collections::HashMap;
use std::ops::Range;

use rigcast_rig::Key;
use toml_parser::Source;
use toml_parser::lexer::{Token, TokenKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Quotes included.
    pub bytes: Range<usize>,
    pub text: String,
    /// To the value; a key's path ends with the key itself.
    pub path: Vec<Key>,
    pub is_key: bool,
    pub quoted: bool,
    pub in_header: bool,
}

impl Word {
    /// The names in its path, without the indices.
    pub fn names(&self) -> Vec<&str> {
        self.path.iter().filter_map(|key| if let Key::Name(name) = key { Some(name.as_str()) } else { None }).collect()
    }

    /// The path of another key of the same table.
    pub fn beside(&self, key: &str) -> Vec<Key> {
        [&self.path[..self.path.len().saturating_sub(1)], &[key.into()]].concat()
    }

    /// `name` as it must be written in this word's place.
    pub fn spell(&self, name: &str) -> String {
        if self.is_key && !self.quoted {
            toml_edit::Key::new(name).to_string()
        } else {
            toml_edit::Value::from(name).to_string()
        }
    }
}

pub struct Words(pub Vec<Word>);

impl Words {
    pub fn of(text: &str) -> Self {
        let mut reader = Reader { source: Source::new(text), ..Reader::new() };
        reader.source.lex().for_each(|token| reader.take(token));
        Self(reader.words)
    }

    /// The word that the cursor is in or at the edge of.
    pub fn at(&self, offset: usize) -> Option<&Word> {
        self.0.iter().find(|word| word.bytes.start <= offset && offset <= word.bytes.end)
    }

    /// The scalars at `path`: a lone one, or those of a list.
    pub fn values<'a>(&'a self, path: &[Key]) -> Vec<&'a str> {
        let is_there =
            |word: &&Word| matches!(word.path.strip_prefix(path), Some([] | [Key::Index(_)])) && !word.is_key;
        self.0.iter().filter(is_there).map(|word| word.text.as_str()).collect()
    }
}

/// Deeper text is no document of ours, and its paths would cost the square of its length.
const DEEPEST: usize = 32;

enum Open {
    /// With the length of the path to it.
    List(usize),
    Table(usize),
}

struct Reader<'a> {
    source: Source<'a>,
    words: Vec<Word>,
    path: Vec<Key>,
    /// The length of the last header's path.
    table: usize,
    open: Vec<Open>,
    in_key: bool,
    /// How many brackets began the header that is being read.
    header: usize,
    /// The last index of each array of tables.
    latest: HashMap<Vec<Key>, usize>,
}

impl Reader<'_> {
    fn new() -> Self {
        let (words, path, open, latest) = Default::default();
        Self { source: Source::new(""), words, path, table: 0, open, in_key: true, header: 0, latest }
    }

    fn take(&mut self, token: Token) {
        match token.kind() {
            TokenKind::Whitespace | TokenKind::Comment | TokenKind::Eof => {}
            TokenKind::Newline => self.end_line(),
            _ if self.path.len().max(self.open.len()) > DEEPEST => {}
            TokenKind::Dot if self.header > 0 => self.enter_latest(),
            TokenKind::Dot if self.in_key => {}
            TokenKind::Equals if self.in_key => self.in_key = false,
            TokenKind::Equals => self.recover(),
            TokenKind::LeftSquareBracket if self.in_key => {
                self.open.clear();
                self.path.clear();
                self.header += 1;
            }
            TokenKind::RightSquareBracket if self.header > 0 => self.end_header(),
            TokenKind::LeftSquareBracket => {
                self.open.push(Open::List(self.path.len()));
                self.path.push(Key::Index(0));
            }
            TokenKind::LeftCurlyBracket => {
                self.open.push(Open::Table(self.path.len()));
                self.in_key = true;
            }
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                if let Some(Open::List(depth) | Open::Table(depth)) = self.open.pop() {
                    self.path.truncate(depth);
                }
                self.in_key = false;
            }
            TokenKind::Comma => self.next_item(),
            _ => self.word(token),
        }
    }

    fn word(&mut self, token: Token) {
        let Some(raw) = self.source.get(token) else { return };
        let bytes = token.span().start()..token.span().end();
        let quoted = token.kind().encoding().is_some();
        // The lexer cuts a number at its point.
        if let Some(last) =
            self.words.last_mut().filter(|last| !last.is_key && !quoted && last.bytes.end == bytes.start)
        {
            last.bytes.end = bytes.end;
            return last.text.push_str(raw.as_str());
        }
        let mut text = String::new();
        if quoted {
            _ = raw.decode_scalar(&mut text, &mut ())
        } else {
            text.push_str(raw.as_str())
        }
        if self.in_key {
            self.path.push(Key::Name(text.clone()));
        }
        let (path, is_key, in_header) = (self.path.clone(), self.in_key, self.header > 0);
        self.words.push(Word { bytes, text, path, is_key, quoted, in_header });
    }

    fn next_item(&mut self) {
        match self.open.last() {
            Some(&Open::List(depth)) => {
                self.path.truncate(depth + 1);
                if let Some(Key::Index(index)) = self.path.last_mut() {
                    *index += 1;
                }
            }
            Some(&Open::Table(depth)) => {
                self.path.truncate(depth);
                self.in_key = true;
            }
            None => {}
        }
    }

    /// An `=` after a value: a bracket above was left open, and that value was the next line's key.
    fn recover(&mut self) {
        self.open.clear();
        self.path.truncate(self.table);
        if let Some(word) = self.words.last_mut() {
            self.path.push(Key::Name(word.text.clone()));
            (word.path, word.is_key) = (self.path.clone(), true);
        }
    }

    fn enter_latest(&mut self) {
        self.path.extend(self.latest.get(&self.path).map(|&index| Key::Index(index)));
    }

    fn end_header(&mut self) {
        if self.header > 1 {
            self.latest.entry(self.path.clone()).and_modify(|index| *index += 1).or_insert(0);
            self.enter_latest();
        }
        (self.table, self.header) = (self.path.len(), 0);
    }

    fn end_line(&mut self) {
        if self.header > 0 {
            self.end_header();
        }
        if self.open.is_empty() {
            self.path.truncate(self.table);
            self.in_key = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The path of the word at `|`, with `:` after a key.
    fn place(marked: &str) -> String {
        let words = Words::of(&marked.replace('|', ""));
        let word = words.at(marked.find('|').unwrap()).unwrap();

        let path = word.path.iter().map(Key::to_string).collect::<Vec<_>>().join("/");
        if word.is_key { format!("{path}:") } else { format!("{path}={}", word.text) }
    }

    #[test]
    fn every_way_of_writing_a_path_is_followed() {
        for (marked, expected) in [
            ("[chains]\nArm = { from = 'a', to = \"b|\" }", "chains/Arm/to=b"),
            ("[chains.Arm]\r\nskip = [\r\n 'a', # note\r\n 'b|' ]", "chains/Arm/skip/1=b"),
            ("poses.down.\"arm.|l\" = [0, 0, 1]", "poses/down/arm.l:"),
            ("[[op]]\n[[op]]\n[op.chains]\nA| = 1", "op/1/chains/A:"),
            ("op = [{ type = 'a' }, { weight = 0.|5 }]", "op/1/weight=0.5"),
            ("\u{feff}pelvis = \"h\\u00e9|\"", "pelvis=hé"),
            ("[poses.do|wn]", "poses/down:"),
        ] {
            assert_eq!(place(marked), expected, "{marked}");
        }
    }

    #[test]
    fn half_typed_lines_keep_their_place() {
        for (marked, expected) in [
            ("pelvis = \"hi|\nroot = 'a'", "pelvis=hi"),
            ("[chains]\nArm = { fr|", "chains/Arm/fr:"),
            ("twist = ['a',\npelvis = 'b|'", "pelvis=b"),
            ("[chains\nArm| =", "chains/Arm:"),
            ("[chains]\nArm = {\n[poses.a|]", "poses/a:"),
        ] {
            assert_eq!(place(marked), expected, "{marked}");
        }
    }

    #[test]
    fn any_text_can_be_read() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["[", "]", "{", "}", "=", ",", ".", "\n", "\"", "'", "a", "é", " ", "#", "\\", "\"\"\""];
        for _ in 0..3000 {
            let text: String = (0..30).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(Words::of(&text).0.iter().all(|word| text.get(word.bytes.clone()).is_some()), "{text:?}");
        }
        assert!(Words::of(&"a = [".repeat(10_000)).0.iter().all(|word| word.path.len() <= DEEPEST + 1));
    }
}
