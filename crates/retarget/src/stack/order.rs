//! Finds the orders of ops that cannot work, and the ops that fight over one goal.

use rigcast_rig::Problem;

use super::resolve::ResolvedOp;
use crate::op::Stage;

/// The chains that two ops both work on, in words.
fn shared(a: &ResolvedOp, b: &ResolvedOp) -> Option<String> {
    match (&a.chains, &b.chains) {
        (None, None) => Some("every goal".to_owned()),
        (Some(some), None) | (None, Some(some)) => some.first().map(|(name, _)| format!("the goal of {name}")),
        (Some(a), Some(b)) => a
            .iter()
            .find(|(name, _)| b.iter().any(|(other, _)| other == name))
            .map(|(name, _)| format!("the goal of {name}")),
    }
}

/// Why `late` cannot come after `early`.
fn misplaced(early: &ResolvedOp, late: &ResolvedOp) -> Option<&'static str> {
    let overlap = shared(early, late).is_some();
    match (early.kind.stage, late.kind.stage) {
        (Stage::Curves | Stage::Source, _) | (_, Stage::Curves) => None,
        (_, Stage::Source) => Some("which has read the source already"),
        (Stage::Base, _) => None,
        (_, Stage::Base) => Some("whose work it would wipe out"),
        (Stage::Goal(_) | Stage::Solve | Stage::Finish, Stage::Pelvis) => Some("which needs the body in place"),
        (Stage::Goal(_) | Stage::Solve | Stage::Finish, Stage::Chains) if overlap => {
            Some("which needs the chains posed")
        }
        (Stage::Finish, Stage::Goal(_) | Stage::Solve) => Some("which needs the finished pose"),
        _ => None,
    }
}

/// A chain that an op names, and that the stack's solvers all leave out.
fn unsolved<'a>(op: &'a ResolvedOp, ops: &[ResolvedOp]) -> Option<&'a String> {
    let solvers: Vec<&ResolvedOp> = ops.iter().filter(|op| op.kind.stage == Stage::Solve).collect();
    let takes = |solver: &ResolvedOp, chain: &String| {
        solver.chains.as_ref().is_none_or(|chains| chains.iter().any(|(name, _)| name == chain))
    };
    let mut chains = op.chains.iter().flatten().map(|(name, _)| name);
    chains.find(|chain| !solvers.is_empty() && !solvers.iter().any(|solver| takes(solver, chain)))
}

pub fn check(ops: &[ResolvedOp]) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (index, late) in ops.iter().enumerate() {
        let (path, before) = (late.path.at("type"), &ops[..index]);
        if let Some((early, why)) = before.iter().find_map(|early| Some((early, misplaced(early, late)?))) {
            problems.push(path.error(format!("`{}` must come before `{}`, {why}", late.name, early.name)));
        }
        let owns = matches!(late.kind.stage, Stage::Goal(Some(_)) | Stage::Solve);
        let rivals = before.iter().filter(|early| owns && early.kind.stage == late.kind.stage);
        if let Some((early, goal)) = rivals.filter_map(|early| Some((early, shared(early, late)?))).next() {
            let message = format!(
                "`{}` and the earlier `{}` both decide {goal}; give them different `chains`, or switch one off",
                late.name, early.name
            );
            problems.push(path.error(message));
        }
        let solves = |op: &ResolvedOp| op.kind.stage == Stage::Solve && shared(op, late).is_some();
        if matches!(late.kind.stage, Stage::Goal(_)) && before.iter().any(solves) && !ops[index..].iter().any(solves) {
            problems.push(
                path.error(format!("`{}` moves goals that have been solved already; put it before `solve`", late.name)),
            );
        } else if matches!(late.kind.stage, Stage::Goal(_)) {
            problems.extend(unsolved(late, ops).map(|chain| {
                path.error(format!("`{}` moves the goal of {chain}, but no `solve` op includes that chain", late.name))
            }));
        }
    }
    problems
}

/// Gives a stack that moves goals a solver, after the last op that moves them or stretches towards them.
pub fn add_missing_solve(ops: &mut Vec<ResolvedOp>) {
    if let Some(last) = ops.iter().rposition(|op| matches!(op.kind.stage, Stage::Goal(_))) {
        let path = last + 1 + ops[last + 1..].iter().take_while(|op| op.kind.name == "stretch").count();
        ops.splice(path..path, ResolvedOp::implied("solve"));
    }
}

/// Ends a stack that has no `root` op with one, for a root lock to work through.
pub fn add_missing_root(ops: &mut Vec<ResolvedOp>) {
    if ops.iter().all(|op| op.kind.name != "root") {
        ops.extend(ResolvedOp::implied("root"));
    }
}
