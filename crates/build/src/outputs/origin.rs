//! What an output was made from, as its line in the list of outputs records it.

/// The rule, the target, the source file, and then the other files that it was made from, with tabs between.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin(pub(super) String);

impl Origin {
    /// `others` are the documents that were found by what they say, further source files, and embedded textures.
    pub fn new<'a>(rule: &'a str, target: &'a str, source: &'a str, others: impl Iterator<Item = &'a str>) -> Self {
        let mut text = String::with_capacity(96);
        for field in [rule, target, source].into_iter().chain(others) {
            // Most fields hold no break, and that is quick to tell.
            if field.bytes().all(|byte| byte >= b' ') {
                text.push_str(field);
            } else {
                text.extend(field.split(char::is_control));
            }
            text.push('\t');
        }
        text.pop();
        Self(text)
    }

    pub fn rule(&self) -> &str {
        self.field(0)
    }

    pub fn target(&self) -> &str {
        self.field(1)
    }

    /// The first, in a file that gathers clips. Empty for a character.
    pub fn source(&self) -> &str {
        self.field(2)
    }

    /// The source file and all the others.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.split('\t').skip(2).filter(|file| !file.is_empty())
    }

    pub fn assets(&self) -> impl Iterator<Item = &str> {
        self.files().filter(|file| !file.ends_with(".toml"))
    }

    fn field(&self, index: usize) -> &str {
        self.0.split('\t').nth(index).unwrap_or_default()
    }
}
