//! New documents, as short and as commented as a person would write them.

use rigcast_autorig::Uncertainty;
use rigcast_config::FORMAT;
use rigcast_retarget::stack::{StackSpec, op_catalog};
use rigcast_rig::{ChainSource, ChainSpec, MapSpec, RigSpec};
use serde::Serialize;
use toml_edit::ser::ValueSerializer;
use toml_edit::{Key, Value};

use crate::text::{comment, number};

const LINE_WIDTH: usize = 100;

/// Text that grows a line at a time.
pub(crate) struct DocumentWriter(String);

impl DocumentWriter {
    pub fn new(title: &str) -> Self {
        Self(format!("{}format = {FORMAT}\n", comment(title)))
    }

    pub fn comment(&mut self, text: &str) -> &mut Self {
        self.0.push_str(&comment(text));
        self
    }

    pub fn line(&mut self, line: &str) -> &mut Self {
        self.0.extend([line, "\n"]);
        self
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        self.line(&format!("{} = {}", Key::new(key), value.into()))
    }

    pub fn set_with(&mut self, key: &str, value: impl Into<Value>, comment_text: &str) -> &mut Self {
        self.line(&format!("{} = {} {}", Key::new(key), value.into(), comment(comment_text).trim_end()))
    }

    /// On one line where it fits; left out where it is empty.
    pub fn list(&mut self, key: &str, items: &[String]) -> &mut Self {
        let whole: Value = items.iter().collect();
        if items.is_empty() {
            return self;
        } else if whole.to_string().len() + key.len() < LINE_WIDTH {
            return self.set(key, whole);
        }
        let mut line = format!("{key} = [");
        for (index, item) in items.iter().map(|item| format!(" {},", Value::from(item))).enumerate() {
            if index == 0 || line.len() + item.len() > LINE_WIDTH {
                self.line(&std::mem::replace(&mut line, "   ".into()));
            }
            line.push_str(&item);
        }
        self.line(&line).line("]")
    }

    pub fn finish(self) -> String {
        self.0
    }
}

fn value_of(value: &impl Serialize) -> Value {
    fn shorten(value: &mut Value) {
        match value {
            Value::Float(float) => *value = number(*float.value() as f32),
            Value::Array(items) => items.iter_mut().for_each(shorten),
            Value::InlineTable(table) => table.iter_mut().for_each(|(_, value)| shorten(value)),
            _ => {}
        }
    }
    let mut value = value.serialize(ValueSerializer::new()).expect("documents hold nothing that TOML cannot");
    shorten(&mut value);
    value
}

pub(crate) fn chain_value(chain: &ChainSpec) -> Value {
    value_of(chain)
}

/// The comments and asset keys of a new rig's file.
#[derive(Default)]
pub(crate) struct RigHeader<'a> {
    pub title: String,
    pub asset: Option<&'a str>,
    pub character: Option<&'a str>,
    pub leg_length: Option<f32>,
    pub notes: &'a [String],
    pub uncertainties: &'a [Uncertainty],
}

pub(crate) fn rig(rig: &RigSpec, about: &RigHeader<'_>) -> String {
    let mut writer = DocumentWriter::new(&about.title);
    for (key, value) in [("asset", about.asset), ("character", about.character)] {
        value.into_iter().for_each(|value| _ = writer.set(key, value));
    }
    about.notes.iter().for_each(|note| _ = writer.comment(&format!("Note: {note}.")));
    about
        .uncertainties
        .iter()
        .for_each(|uncertainty| _ = writer.comment(&format!("Check {}: {}.", uncertainty.subject, uncertainty.reason)));
    writer.set("up", rig.up.to_string()).set("forward", rig.forward.to_string());
    writer.set_with("unit", number(rig.unit), "metres in one unit of the file");
    if let Some(length) = about.leg_length {
        writer.set_with("leg_length", number(length), "in those units; `rigcast rig fix` follows a rescale by it");
    }
    rig.root.iter().for_each(|root| _ = writer.set_with("root", root, "on the floor; carries root motion"));
    writer.set("pelvis", &rig.pelvis).list("twist", &rig.twist).line("").line("[chains]");
    let mut group = None;
    for (name, chain) in &rig.chains {
        let side = ["Left", "Right"].into_iter().find(|side| name.starts_with(side));
        if std::mem::replace(&mut group, side) != side && rig.chains.len() > 16 {
            writer.line("");
        }
        writer.set(name, chain_value(chain));
    }
    let tables = [
        ("[follows]", "Joints that move as if they had another parent.", &rig.follows),
        ("[pins]", "Markers that are kept on a joint.", &rig.pins),
    ];
    for (header, comment_text, pairs) in tables.into_iter().filter(|(.., pairs)| !pairs.is_empty()) {
        writer.line("").comment(comment_text).line(header);
        pairs.iter().for_each(|(joint, other)| _ = writer.set(joint, other));
    }
    for (name, pose) in &rig.poses {
        writer.line("").line(&format!("[poses.{}]", Key::new(name)));
        pose.iter().for_each(|(joint, change)| _ = writer.set(joint, value_of(change)));
    }
    writer.finish()
}

pub(crate) fn map(source: &str, target: &str, map: &MapSpec) -> String {
    let mut writer = DocumentWriter::new(&format!(
        "How {source} drives {target}. `rigcast map show` sets their chains side by side."
    ));
    writer.set("source", source).set("target", target);
    writer.set_with("source_pose", &map.source_pose, "or \"rest\", or a pose of the rig");
    writer.set_with("target_pose", &map.target_pose, "aligned to the source; or \"rest\", or a pose of the rig");
    writer.line("").comment("target = \"source\", or false to hold the pose. Chains of one name pair by themselves.");
    writer.line("[chains]");
    for (chain, driver) in &map.chains {
        match driver {
            ChainSource::Chain(name) => writer.set(chain, name),
            ChainSource::SameName(pairs) => writer.set(chain, *pairs),
        };
    }
    writer.finish()
}

fn first_sentence(text: &str) -> &str {
    [". ", ".\n"].iter().filter_map(|end| text.find(end)).min().map_or(text, |stop| &text[..=stop])
}

pub(crate) fn stack(stack: &StackSpec) -> String {
    let (mut writer, catalog) =
        (DocumentWriter::new("What is done to each pose. The ops run in this order."), op_catalog());
    for op in &stack.op {
        writer.line("");
        let about = catalog.iter().filter(|info| op.0.get("type").is_some_and(|kind| *kind == *info.name));
        about.flat_map(|info| first_sentence(&info.summary).lines()).for_each(|line| _ = writer.comment(line));
        writer.line("[[op]]");
        op.0.iter().for_each(|(key, value)| _ = writer.set(key, value_of(value)));
    }
    writer.finish()
}
