//! Reports what a command exchanged with the shared cache.

use rigcast_build::{Engine, Traffic};
use rigcast_config::Diagnostic;
use serde_json::{Map, Value, json};

use crate::context::Context;

/// Empty where no shared cache was asked.
pub struct TrafficReport(Option<Traffic>);

impl TrafficReport {
    /// Blocks until the uploads have ended.
    pub fn finish(engine: &Engine) -> Self {
        Self(engine.cache().finish())
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        self.0.as_ref().map_or(&[], |traffic| &traffic.warnings)
    }

    /// Prints the counts, and adds them to the command's JSON `result`.
    pub fn show(&self, context: &Context, result: &mut Map<String, Value>) {
        let Some(traffic) = &self.0 else { return };
        if traffic.downloaded + traffic.uploaded > 0 {
            context.say(format!("shared cache: {} downloaded, {} uploaded", traffic.downloaded, traffic.uploaded));
        }
        result.insert("shared_cache".into(), json!(traffic));
    }
}
