//! One retargeting, with every input open to change.

use rigcast_retarget::analysis::{Analysis, ClipEdit, analyse};
use rigcast_retarget::bake::{SolveOptions, Solved, solve};
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::{Checked, ClipSpec, MapSpec, Problem, Severity};

use super::Actor;

/// `default`, a TOML document, or ops in short: `pelvis; fk rotation = 'none', weight = 0.5`.
pub fn stack(text: &str) -> StackSpec {
    if text == "default" {
        return StackSpec::built_in(text).unwrap();
    }
    let table = |op: &str| {
        let (kind, keys) = op.trim().split_once(' ').unwrap_or((op.trim(), ""));
        format!("{{ type = '{kind}', {keys} }}")
    };
    let is_document = text.contains("[[op]]") || text.trim_start().starts_with("op =");
    let short = || format!("op = [{}]", text.split(';').map(table).collect::<Vec<_>>().join(", "));
    toml::from_str(&if is_document { text.to_owned() } else { short() }).unwrap()
}

pub fn errors(problems: &[Problem]) -> Vec<String> {
    problems.iter().filter(|problem| problem.severity == Severity::Error).map(Problem::to_string).collect()
}

#[derive(Clone)]
pub struct Job<'a> {
    pub source: &'a Actor,
    pub target: &'a Actor,
    pub stack: StackSpec,
    pub map: MapSpec,
    pub about: ClipSpec,
    pub cut: ClipEdit,
    pub options: SolveOptions<'a>,
}

impl<'a> Job<'a> {
    pub fn new(source: &'a Actor, target: &'a Actor, ops: &str) -> Self {
        let (map, about, cut, options) = Default::default();
        Self { source, target, stack: stack(ops), map, about, cut, options }
    }

    pub fn map(self, toml: &str) -> Self {
        Self { map: toml::from_str(toml).unwrap(), ..self }
    }

    pub fn about(self, toml: &str) -> Self {
        Self { about: toml::from_str(toml).unwrap(), ..self }
    }

    pub fn cut(self, cut: ClipEdit) -> Self {
        Self { cut, ..self }
    }

    /// Each is the keys of one `[[adjust]]`, as an inline table has them.
    pub fn adjusted(mut self, adjustments: &[&str]) -> Self {
        let parse = |keys: &&str| format!("{{ {keys} }}").parse::<toml::Value>().unwrap().try_into().unwrap();
        self.options.adjustments = adjustments.iter().map(parse).enumerate().collect();
        self
    }

    pub fn options(self, options: SolveOptions<'a>) -> Self {
        Self { options, ..self }
    }

    pub fn analysis(&self) -> Checked<Analysis> {
        analyse(self.source.character(), &self.source.clip, &self.about, &self.cut)
    }

    /// With the problems of the analysis too.
    pub fn attempt(&self) -> Checked<Solved> {
        let Checked { value, mut problems } = self.analysis();
        let value = value.and_then(|analysis| {
            let solved = solve(&analysis, self.target.character(), &self.map, &self.stack, &self.options);
            problems.extend(solved.problems);
            solved.value
        });
        Checked { value, problems }
    }

    #[track_caller]
    pub fn solved(&self) -> Solved {
        self.attempt().into_result().unwrap()
    }

    #[track_caller]
    pub fn run(&self) -> Actor {
        self.target.playing(self.solved().clip)
    }

    #[track_caller]
    pub fn is_refused(&self, words: &str) {
        let attempt = self.attempt();
        let errors = errors(&attempt.problems);
        assert!(attempt.value.is_none() && errors.iter().any(|error| error.contains(words)), "{words}: {errors:?}");
    }

    pub fn remarks(&self, words: &str) -> bool {
        self.attempt().problems.iter().any(|problem| problem.message.contains(words))
    }
}

impl Actor {
    #[track_caller]
    pub fn onto(&self, target: &Self, ops: &str) -> Self {
        Job::new(self, target, ops).run()
    }
}
