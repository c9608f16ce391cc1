//! What the rows found, and the Markdown that shows it.

use std::fmt;

/// A bound on a measure, with the unit that follows its number: `"×"` or `" ms"`.
#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64, &'static str),
    AtMost(f64, &'static str),
}

#[derive(Default)]
pub struct Report {
    results: Vec<[String; 4]>,
    figures: Vec<[String; 2]>,
}

impl Report {
    /// A line of the table of results.
    pub fn check(&mut self, what: &str, target: Target, measured: f64) {
        let (target, unit, is_met) = match target {
            Target::AtLeast(bound, unit) => (format!("at least {bound}{unit}"), unit, measured >= bound),
            Target::AtMost(bound, unit) => (format!("at most {bound}{unit}"), unit, measured <= bound),
        };
        let verdict = if is_met { "yes" } else { "**no**" };
        self.results.push([what.into(), target, format!("{}{unit}", rounded(measured)), verdict.into()]);
    }

    /// A line for what could not be measured.
    pub fn skip(&mut self, what: &str, cause: &str) {
        let cause = cause.replace('\n', " ").replace('|', "\\|");
        self.results.push([what.into(), String::new(), format!("not measured: {cause}"), String::new()]);
    }

    /// A raw figure that a result rests on.
    pub fn figure(&mut self, what: &str, value: f64, unit: &str) {
        self.figures.push([what.into(), format!("{}{unit}", rounded(value))]);
    }
}

/// To three significant digits, or to a whole number.
fn rounded(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { 2.0 - value.abs().log10().floor() };
    format!("{value:.0$}", decimals as usize)
}

fn table<const N: usize>(f: &mut fmt::Formatter<'_>, head: [&str; N], lines: &[[String; N]]) -> fmt::Result {
    writeln!(f, "| {} |\n|{}", head.join(" | "), "---|".repeat(N))?;
    lines.iter().try_for_each(|line| writeln!(f, "| {} |", line.join(" | ")))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        table(f, ["what", "target", "measured", "met"], &self.results)?;
        writeln!(f)?;
        table(f, ["figure", "value"], &self.figures)
    }
}
