//! The solves of a run, grouped by clip and handed out to threads.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use rigcast_config::Diagnostics;
use rigcast_retarget::tooling::Checked;

use crate::solve::Prepared;
use crate::{Job, Solve};

/// A solve, and each place in a job that waits for it.
pub(super) struct Task<'a> {
    pub solve: &'a Solve,
    /// The index of a job, and of the solve in it.
    pub users: Vec<(usize, usize)>,
}

/// The solves that share an analysis.
#[derive(Default)]
pub(super) struct Group<'a> {
    pub tasks: Vec<Task<'a>>,
    /// A job with no solves, in place of tasks.
    pub character: Option<usize>,
    next: AtomicUsize,
    pub prepared: OnceLock<Result<Checked<Prepared>, Diagnostics>>,
}

impl<'a> Group<'a> {
    /// Each goes to one of the threads that ask.
    pub fn next_task(&self) -> Option<&Task<'a>> {
        self.tasks.get(self.next.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Default)]
pub(super) struct Queue<'a> {
    waiting: VecDeque<Group<'a>>,
    begun: Vec<Weak<Group<'a>>>,
}

impl<'a> Queue<'a> {
    pub fn new(jobs: impl Iterator<Item = &'a Job>) -> Self {
        let (mut queue, mut groups) = (Self::default(), HashMap::new());
        for (index, job) in jobs.enumerate() {
            if job.solves.is_empty() {
                queue.waiting.push_back(Group { character: Some(index), ..Group::default() });
            }
            for (slot, solve) in job.solves.iter().enumerate() {
                let group = *groups.entry(solve.analysis_key()).or_insert_with(|| {
                    queue.waiting.push_back(Group::default());
                    queue.waiting.len() - 1
                });
                let tasks = &mut queue.waiting[group].tasks;
                match tasks.iter_mut().find(|task| task.solve.key == solve.key) {
                    Some(task) => task.users.push((index, slot)),
                    None => tasks.push(Task { solve, users: vec![(index, slot)] }),
                }
            }
        }
        queue
    }

    /// A group of its own while there are any, so that no thread waits for another's analysis;
    /// then a share in another's.
    pub fn next(&mut self) -> Option<Arc<Group<'a>>> {
        let has_work = |group: &Arc<Group>| group.next.load(Ordering::Relaxed) < group.tasks.len();
        let Some(group) = self.waiting.pop_front().map(Arc::new) else {
            return self.begun.iter().filter_map(Weak::upgrade).find(has_work);
        };
        self.begun.retain(|group| group.strong_count() > 0);
        self.begun.push(Arc::downgrade(&group));
        Some(group)
    }
}
