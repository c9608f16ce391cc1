//! Finds every problem of a workspace, without building it.

use std::collections::HashSet;
use std::sync::Arc;

use rigcast_config::{Diagnostic, Severity};

use crate::memory::lock;
use crate::review::Rules;
use crate::{Engine, Plan, Solve};

impl Engine {
    /// Every problem of the documents and the jobs. Nothing is written.
    pub fn check(&self, plan: &Plan) -> Vec<Diagnostic> {
        let mut found = plan.diagnostics.clone();
        found.extend(Rules::load(&plan.workspace).diagnostics);
        found.extend(plan.workspace.misplaced_documents());
        let mut tried = HashSet::new();
        for job in &plan.jobs {
            found.extend(job.errors.iter().cloned());
            if job.errors.is_empty() {
                found.extend(lock(&self.outputs).losses(job));
            }
            // Contacts, markers and adjustments name chains and joints, which only a solve looks up. One clip for each
            // combination of settings is enough.
            let has_names = |solve: &&Arc<Solve>| {
                *solve.clip_spec() != Default::default()
                    || solve.edit().find_loop.is_some()
                    || !solve.options().adjustments.is_empty()
                    || solve.cast.is_some()
                    || !solve.scene.props.is_empty()
                    || solve.scene.seat.is_some()
                    || solve.scene.ground.is_some()
            };
            for solve in job.solves.iter().filter(has_names) {
                if tried.insert((Arc::as_ptr(&solve.resolved), Arc::as_ptr(&solve.pairing))) {
                    found.extend(self.problems_of(solve));
                }
            }
        }
        Diagnostic::tidy(&mut found);
        found
    }

    fn problems_of(&self, solve: &Solve) -> Vec<Diagnostic> {
        match self.solution(solve) {
            Ok(solution) => {
                let problems = solution.iter().flat_map(|solution| &solution.problems);
                let serious = problems.filter(|problem| problem.severity != Severity::Note);
                serious.map(|problem| solve.diagnose(problem)).collect()
            }
            Err(errors) => errors.0,
        }
    }
}
