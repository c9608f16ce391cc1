//! Measures rigcast against its speed targets, and prints the results as Markdown. `just bench` runs it.
//!
//! Internal to rigcast: no API is promised.

mod library;
mod machine;
mod measure;
mod pairs;
mod peers;
mod report;
mod rows;

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Instant;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use report::Report;
use rows::ROWS;

use rigcast_allocator as _;

/// Measures rigcast against its speed targets.
#[derive(Parser)]
pub struct Bench {
    /// The rows to measure; all of them if none is named.
    #[arg(value_parser = PossibleValuesParser::new(ROWS.iter().map(|(name, _)| name)))]
    rows: Vec<String>,
    /// The release build of rigcast; by default, the one beside this program.
    #[arg(long, default_value_os_t = beside_us(&format!("rigcast{}", std::env::consts::EXE_SUFFIX)))]
    pub binary: PathBuf,
    /// Where generated files are kept between runs.
    #[arg(long, default_value_os_t = beside_us("bench"))]
    pub folder: PathBuf,
    /// The corpus of real files.
    #[arg(long, env = "RIGCAST_CORPUS")]
    pub corpus: Option<PathBuf>,
    /// How many clips the generated library holds.
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(100..))]
    pub clips: u32,
}

impl Bench {
    /// The binary under test, with these arguments.
    pub fn rigcast<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments);
        command
    }
}

fn beside_us(name: &str) -> PathBuf {
    std::env::current_exe().unwrap_or_default().with_file_name(name)
}

/// A missed target is a result. Only a row that cannot be measured fails the run.
fn main() -> anyhow::Result<ExitCode> {
    let mut bench = Bench::parse();
    anyhow::ensure!(!cfg!(debug_assertions), "a debug build measures nothing of use: run `just bench`");
    (bench.binary, bench.folder) = (std::path::absolute(&bench.binary)?, std::path::absolute(&bench.folder)?);
    std::fs::create_dir_all(&bench.folder)?;
    let (mut report, mut status) = (Report::default(), ExitCode::SUCCESS);
    for (name, measure) in
        ROWS.iter().filter(|(name, _)| bench.rows.is_empty() || bench.rows.contains(&name.to_string()))
    {
        eprintln!("{name}...");
        let began = Instant::now();
        if let Err(error) = measure(&bench, &mut report) {
            report.skip(name, &format!("{error:#}"));
            status = ExitCode::FAILURE;
        }
        eprintln!("{name} took {:.0} s", began.elapsed().as_secs_f64());
    }
    println!("{report}\n{}", machine::describe());
    Ok(status)
}
