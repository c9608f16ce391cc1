//! The manual's pages, and what each asks its reader to do.

use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::harness::repository;

pub struct Page {
    pub name: String,
    text: String,
}

pub enum Step {
    Save { file: String, text: String },
    Run { words: Vec<String>, fails: bool, prints: Vec<String> },
}

pub fn pages() -> Vec<Page> {
    let files = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let names = files.map(|file| format!("docs/{}", file.display())).filter(|name| name.ends_with(".md"));
    names.chain(["README.md".to_owned()]).map(|name| Page::read(&name)).collect()
}

impl Page {
    pub fn read(name: &str) -> Self {
        Self { name: name.to_owned(), text: fs::read_to_string(repository().join(name)).unwrap() }
    }

    pub fn steps(&self) -> Vec<Step> {
        let blocks = self.texts(|tag| match tag {
            Tag::CodeBlock(CodeBlockKind::Fenced(language)) => Some(language.to_string()),
            _ => None,
        });
        let steps = |(language, text): (String, String)| match language.as_str() {
            "toml" => Vec::from_iter(self.document(text)),
            "sh" => text.replace("\\\n", "").lines().filter_map(|line| command(line, Vec::new())).collect(),
            "console" => transcript(&text),
            _ => Vec::new(),
        };
        blocks.into_iter().flat_map(steps).collect()
    }

    pub fn broken_links(&self) -> Vec<String> {
        let links = self.events().filter_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
            _ => None,
        });
        let broken = links.filter(|link| !link.contains("://") && !self.leads_somewhere(link));
        broken.map(|link| format!("{}: {link}", self.name)).collect()
    }

    fn leads_somewhere(&self, link: &str) -> bool {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let folder = self.name.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let name = if file.is_empty() { self.name.clone() } else { format!("{folder}/{file}") };
        repository().join(&name).exists() && (anchor.is_empty() || Page::read(&name).anchors().contains(&anchor.into()))
    }

    fn anchors(&self) -> Vec<String> {
        let headings = self.texts(|tag| matches!(tag, Tag::Heading { .. }).then(String::new));
        let is_kept = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
        headings.iter().map(|(_, text)| text.to_lowercase().replace(' ', "-").replace(|c| !is_kept(c), "")).collect()
    }

    fn document(&self, text: String) -> Option<Step> {
        let table: toml::Table = text.parse().unwrap_or_else(|error| panic!("{}: {error}", self.name));
        let file = text.lines().next()?.strip_prefix("# ").filter(|file| file.ends_with(".toml")).map(str::to_owned);
        // The retarget crate's tests run the examples of ops, and an editor's settings are not ours.
        let is_checked_elsewhere = self.name == "docs/editors.md" || table.contains_key("op");
        assert!(file.is_some() || is_checked_elsewhere, "{}: this block does not name its file:\n{text}", self.name);
        Some(Step::Save { file: file?, text })
    }

    /// The text inside each element that `label` has a label for.
    fn texts(&self, label: impl Fn(&Tag) -> Option<String>) -> Vec<(String, String)> {
        let (mut found, mut open) = (Vec::new(), None::<(String, String)>);
        for event in self.events() {
            match event {
                Event::Start(tag) => open = open.or(label(&tag).map(|label| (label, String::new()))),
                Event::Text(text) | Event::Code(text) => open.iter_mut().for_each(|(_, all)| all.push_str(&text)),
                Event::End(TagEnd::CodeBlock | TagEnd::Heading(_)) => found.extend(open.take()),
                _ => {}
            }
        }
        found
    }

    fn events(&self) -> impl Iterator<Item = Event<'_>> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES)
    }
}

fn transcript(text: &str) -> Vec<Step> {
    let exchange = |part: &str| {
        let mut lines = part.lines();
        command(lines.next()?, lines.map(str::to_owned).collect())
    };
    format!("\n{text}").split("\n$ ").filter_map(exchange).collect()
}

fn command(line: &str, prints: Vec<String>) -> Option<Step> {
    let fails = line.split_once(" # ").is_some_and(|(_, comment)| comment.contains("fails"));
    let words = shlex::split(line).filter(|words| !words.is_empty())?;
    Some(Step::Run { words, fails, prints })
}
