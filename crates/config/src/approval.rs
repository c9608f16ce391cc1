//! What was decided about the clips of one output. Each output has its own file and each clip its own tables there,
//! so that two people who review different clips never touch the same lines.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const APPROVALS_FOLDER: &str = "configs/approvals";

/// The file that holds an output's approval: its own path, below the folder of approvals.
pub fn approval_file(output: &str) -> String {
    let parts = output.split('/').map(|part| match part {
        ".." => "_up".to_owned(),
        "" => "_root".to_owned(),
        _ => part.replace(':', "_"),
    });
    format!("{APPROVALS_FOLDER}/{}.toml", parts.collect::<Vec<_>>().join("/"))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ApprovalDoc {
    pub output: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// For an output with no clips, a hash of its joints' names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub joints: Option<String>,
    /// On an output with no clips; and on each clip that has no verdict of its own, as rigcast 0.1.0 wrote it.
    #[serde(flatten)]
    pub whole: Verdict,
    /// The first and last frame that a rejection of the whole output is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frames: Option<[usize; 2]>,
    /// By the clip's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub clips: BTreeMap<String, ClipRecord>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Verdict {
    #[serde(rename = "verdict", skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    /// Why it was accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Every complaint since it was last accepted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rejections: Vec<Rejection>,
    /// The release that made the output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rigcast: Option<String>,
    /// Metres in one unit of the target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<f64>,
    /// The verdict holds while no joint is further than this from where it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance_mm: Option<f64>,
    /// A hash of the meaning of each input.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
    /// Findings that are let pass, by their check.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub waived: BTreeMap<String, Waiver>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Accepted,
    Rejected,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rejection {
    pub reason: String,
    /// The first and last frame at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frames: Option<[usize; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Waiver {
    pub reason: String,
    /// For each part that was over the limit, its figure. The waiver lapses when that worsens.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub figures: BTreeMap<String, f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClipRecord {
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The file and take that the clip is made from, by which its verdict follows it to another name or output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub made_from: Option<String>,
    pub fps: f64,
    pub frames: usize,
    /// A record of the motion, from which a later one's distance is told.
    pub fingerprint: String,
    /// By check.
    pub measures: BTreeMap<String, f64>,
}

impl Verdict {
    /// A merge may leave a complaint beside an acceptance, and then the complaint stands.
    pub fn is_rejection(&self) -> bool {
        self.decision == Some(Decision::Rejected) || !self.rejections.is_empty()
    }

    /// All that was said against it, on one line.
    pub fn complaints(&self) -> String {
        let reasons = self.rejections.iter().map(|Rejection { reason, frames }| match frames {
            Some([first, last]) => format!("frames {first}..{last}: {reason}"),
            None => reason.clone(),
        });
        let reasons: Vec<String> = reasons.collect();
        if reasons.is_empty() {
            self.reason.as_deref().unwrap_or("no reason given").to_owned()
        } else {
            reasons.join("; ")
        }
    }
}

impl ApprovalDoc {
    /// The same decisions, with a verdict on the whole output handed down to each of its clips.
    pub fn by_clip(mut self) -> Self {
        if let Some(reason) = self.whole.reason.clone().filter(|_| self.whole.is_rejection()) {
            self.whole.rejections.insert(0, Rejection { reason, frames: self.frames.take() });
            self.whole.reason = None;
        }
        if self.clips.is_empty() {
            return self;
        }
        let whole = std::mem::take(&mut self.whole);
        for (name, ClipRecord { verdict, .. }) in &mut self.clips {
            if verdict.decision.is_some() || !verdict.rejections.is_empty() {
                // Only a merge puts a clip's own verdict beside one on the whole.
                verdict.rejections.extend(whole.rejections.iter().cloned());
                continue;
            }
            *verdict = whole.clone();
            // Such a waiver's figures are under the clip's name and then the part's.
            for waiver in verdict.waived.values_mut() {
                let own = |(subject, figure): (&String, &f64)| {
                    let part = subject.strip_prefix(name.as_str())?;
                    Some((part.strip_prefix(' ').or(part.is_empty().then_some(""))?.to_owned(), *figure))
                };
                waiver.figures = waiver.figures.iter().filter_map(own).collect();
            }
        }
        self
    }
}
