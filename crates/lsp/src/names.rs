//! Resolves what each key or value of a document names, and which rig or stack owns that name.

use std::collections::BTreeSet;

use rigcast_config::Kind;
use rigcast_rig::Key;

use crate::view::{ParsedDocument, View};
use crate::words::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// A rig, map or stack.
    Document(Kind),
    File,
    Joint,
    Chain,
    Pose,
    Marker,
    Profile,
    /// An op of a stack, by its name or else its type.
    Op,
    OpType,
}

/// Which rigs or stacks a name is looked up in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scope {
    Workspace,
    Own,
    Source,
    Target,
    Stack,
}

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol_kind: SymbolKind,
    pub defines: bool,
    scope: Scope,
}

impl Name {
    pub fn of(kind: Kind, word: &Word) -> Option<Self> {
        use {Scope::*, SymbolKind::*};
        let names = word.names();
        // An override is read as its rule is, and an op in a group as any other.
        let mut path = &names[..];
        while matches!((kind, path), (Kind::Export, ["override", ..]) | (Kind::Stack, ["op", "op", ..])) {
            path = &path[1..];
        }
        let uses = |symbol_kind, scope| Some(Self { symbol_kind, scope, defines: false });
        let defines = |symbol_kind| Some(Self { symbol_kind, scope: Own, defines: true });
        let body = if kind == Kind::Rig { Own } else { Target };
        match (kind, path, word.is_key) {
            (Kind::Rig, ["asset"], false) | (Kind::Clip, ["file"], false) => uses(File, Workspace),
            (Kind::Export, ["clips" | "exclude"], false) => uses(File, Workspace),
            (Kind::Rig, ["chains", _], true) => defines(Chain),
            (Kind::Rig, ["poses", _], true) => defines(Pose),
            (Kind::Rig, ["from_auto"], false) => uses(Pose, Own),
            (Kind::Rig, ["root" | "pelvis" | "twist"] | ["chains", _, "from" | "to" | "skip"], false)
            | (Kind::Rig, ["shapes", "joint"], false)
            | (Kind::Rig, ["follows" | "pins", _], _)
            | (Kind::Rig, ["poses", _, _], true) => uses(Joint, Own),
            (_, ["markers", _], true) => defines(Marker),
            (_, ["markers", _, "joint"], false) => uses(Joint, body),
            (_, ["markers", _, "source_joint"], false) => uses(Joint, Source),
            (_, ["reach" | "adjust" | "style" | "events", "chain"], false) => uses(Chain, body),
            (_, ["adjust" | "style", "joint"], false) => uses(Joint, body),
            (_, ["reach", "marker"] | ["adjust", "look_at"], false) => uses(Marker, Workspace),
            (_, ["adjust", "op"], false) => uses(Op, Stack),
            (_, ["adjust", "targets"], false) => uses(Document(Kind::Rig), Workspace),
            (_, ["additive", "pose"], false) => uses(Pose, Target),
            (Kind::Map, ["source" | "target"], false) | (Kind::Export, ["sources" | "targets"], false) => {
                uses(Document(Kind::Rig), Workspace)
            }
            (Kind::Map, ["source_pose"], false) => uses(Pose, Source),
            (Kind::Map, ["target_pose"], false) => uses(Pose, Target),
            (Kind::Map, ["chains", _], true) => uses(Chain, Target),
            (Kind::Map, ["chains", _], false) | (Kind::Clip, ["contacts", _], true) => uses(Chain, Source),
            (Kind::Export, ["maps"], false) => uses(Document(Kind::Map), Workspace),
            (Kind::Export, ["stack"], false) => uses(Document(Kind::Stack), Workspace),
            (Kind::Export, ["profiles"], false) => uses(Profile, Stack),
            (Kind::Stack, ["op", "type"], false) => uses(OpType, Workspace),
            (Kind::Stack, ["op", "name"], false) => defines(Op),
            (Kind::Stack, ["profiles", _], true) => defines(Profile),
            (Kind::Stack, ["profiles", _, "extends"], false) => uses(Profile, Own),
            (Kind::Stack, ["profiles", _, "op", _], true) => uses(Op, Own),
            (Kind::Stack, ["op", setting @ ..] | ["profiles", _, "op", _, setting @ ..], is_key) => {
                in_op(setting, is_key).and_then(|(symbol_kind, scope)| uses(symbol_kind, scope))
            }
            _ => None,
        }
    }

    /// The rigs or stacks that hold the name. Where nothing narrows them down, all of them.
    pub fn owners(self, view: View, page: &ParsedDocument) -> BTreeSet<String> {
        let stated =
            |keys: &[&str]| keys.iter().flat_map(|&key| page.words.values(&[key.into()])).map(str::to_owned).collect();
        let found: BTreeSet<String> = match (self.scope, page.kind) {
            (Scope::Workspace, _) => return BTreeSet::new(),
            (Scope::Own, _) => return [page.name.to_owned()].into(),
            (Scope::Stack, Kind::Clip) => return view.plan.workspace.stacks.keys().cloned().collect(),
            (Scope::Stack, _) => {
                let stacks =
                    page.words.0.iter().filter(|word| !word.is_key && word.path.last() == Some(&Key::from("stack")));
                return stacks.map(|word| word.text.clone()).collect();
            }
            (Scope::Source, Kind::Map) => stated(&["source"]),
            (Scope::Target, Kind::Map | Kind::Export) => stated(&["target", "targets"]),
            (scope, _) => {
                let reads = |file: Option<&String>| file.is_some_and(|file| file == page.file);
                let users = view.solves().filter(|solve| {
                    reads(Some(&solve.rule().file))
                        || reads(solve.stack_document().map(|stack| &stack.file))
                        || reads(solve.clip_document().map(|clip| &clip.file))
                });
                let rigs =
                    users.map(|solve| if scope == Scope::Source { solve.source_rig() } else { solve.target_rig() });
                rigs.map(|rig| rig.name.clone()).collect()
            }
        };
        if found.is_empty() { view.plan.workspace.rigs.keys().cloned().collect() } else { found }
    }
}

/// Ops name their settings alike.
fn in_op(setting: &[&str], is_key: bool) -> Option<(SymbolKind, Scope)> {
    match (setting, is_key) {
        ([.., "chain" | "chains"], false) | (["chains" | "curves", _], true) => {
            Some((SymbolKind::Chain, Scope::Target))
        }
        ([.., "source_joint"] | ["pivot"], false) => Some((SymbolKind::Joint, Scope::Source)),
        ([.., "joint" | "joints"] | ["from" | "exclude"], false) | (["joints", _], _) => {
            Some((SymbolKind::Joint, Scope::Target))
        }
        (["pose"], false) => Some((SymbolKind::Pose, Scope::Target)),
        _ => None,
    }
}

/// A name together with whose it is.
pub struct Symbol {
    pub symbol_kind: SymbolKind,
    pub text: String,
    pub owners: BTreeSet<String>,
}

pub struct Mention<'a> {
    pub file: &'a str,
    pub range: lsp_types::Range,
    pub word: Word,
    pub defines: bool,
}

impl Symbol {
    pub fn at(view: View, page: &ParsedDocument, word: &Word) -> Option<Self> {
        let name = Name::of(page.kind, word)?;
        Some(Self { symbol_kind: name.symbol_kind, text: word.text.clone(), owners: name.owners(view, page) })
    }

    /// Everywhere that it is written. Chains pair between rigs by name, and markers are found by name
    /// in any document, so each of those is one symbol in the whole workspace.
    pub fn mentions<'a>(&self, view: View<'a>) -> Vec<Mention<'a>> {
        let everywhere = matches!(
            self.symbol_kind,
            SymbolKind::Document(_) | SymbolKind::File | SymbolKind::Chain | SymbolKind::Marker | SymbolKind::OpType
        );
        let mut mentions = Vec::new();
        for page in view.pages(|_, _| true) {
            for word in page.words.0.iter().filter(|word| word.text == self.text && (word.is_key || word.quoted)) {
                let Some(name) = Name::of(page.kind, word).filter(|name| name.symbol_kind == self.symbol_kind) else {
                    continue;
                };
                if everywhere || !name.owners(view, &page).is_disjoint(&self.owners) {
                    mentions.push(Mention {
                        file: page.file,
                        range: page.range(word),
                        word: word.clone(),
                        defines: name.defines,
                    });
                }
            }
        }
        mentions
    }

    /// The documents in which names of this sort are defined.
    pub fn defining_documents<'a>(&self, view: View<'a>) -> impl Iterator<Item = ParsedDocument<'a>> {
        view.pages(|kind, name| match self.symbol_kind {
            SymbolKind::Joint | SymbolKind::Chain | SymbolKind::Pose => kind == Kind::Rig && self.owners.contains(name),
            SymbolKind::Profile | SymbolKind::Op => kind == Kind::Stack && self.owners.contains(name),
            SymbolKind::Marker => matches!(kind, Kind::Rig | Kind::Export | Kind::Clip),
            SymbolKind::Document(_) | SymbolKind::File | SymbolKind::OpType => false,
        })
    }

    /// The words of a defining document that define names of this kind. A joint is defined by its asset, so any mention
    /// stands in; an op with no name goes by its type.
    pub fn definitions<'p>(&self, defining: &'p ParsedDocument) -> impl Iterator<Item = &'p Word> {
        defining.words.0.iter().filter(|word| {
            Name::of(defining.kind, word).is_some_and(|name| match (self.symbol_kind, name.symbol_kind) {
                (SymbolKind::Joint, SymbolKind::Joint) => true,
                (SymbolKind::Op, SymbolKind::OpType) => defining.words.values(&word.beside("name")).is_empty(),
                (wanted, found) => wanted == found && name.defines,
            })
        })
    }
}
