//! The solves of a run, grouped by clip and handed out to threads.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use rigcast_config::Diagnostics;
use rigcast_rig::Checked;

use crate::memory::lock;
use crate::prepare::Prepared;
use crate::{Job, Solve};

index_vec::define_index_type! {
    /// A job among those of one run that have work to do.
    pub(super) struct JobId = usize;
}

/// A solve, and each place in a job that waits for it.
pub(super) struct Task<'a> {
    pub solve: &'a Solve,
    /// Each such job, with the index of the solve in it.
    pub users: Vec<(JobId, usize)>,
}

type Preparation = Result<Checked<Prepared>, Diagnostics>;

/// The solves that share an analysis.
#[derive(Default)]
pub(super) struct Group<'a> {
    pub tasks: Vec<Task<'a>>,
    /// A job with no solves, in place of tasks.
    pub character: Option<JobId>,
    next: AtomicUsize,
    /// What the tasks share, and how many of them have asked for it.
    prepared: Mutex<(Option<Preparation>, usize)>,
}

impl<'a> Group<'a> {
    /// Made by the first task that asks. The last takes it away, so that it is freed before that task's file is written.
    pub fn prepared(&self, prepare: impl FnOnce() -> Preparation) -> Preparation {
        let (kept, askers) = &mut *lock(&self.prepared);
        let prepared = kept.take().unwrap_or_else(prepare);
        *askers += 1;
        *kept = (*askers < self.tasks.len()).then(|| prepared.clone());
        prepared
    }

    /// Hands each task to exactly one of the calling threads.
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
    pub fn new(jobs: impl Iterator<Item = (JobId, &'a Job)>) -> Self {
        let (mut queue, mut groups) = (Self::default(), HashMap::new());
        for (id, job) in jobs {
            if job.solves.is_empty() {
                queue.waiting.push_back(Group { character: Some(id), ..Group::default() });
            }
            for (slot, solve) in job.solves.iter().enumerate() {
                let group = *groups.entry(solve.analysis_key()).or_insert_with(|| {
                    queue.waiting.push_back(Group::default());
                    queue.waiting.len() - 1
                });
                let tasks = &mut queue.waiting[group].tasks;
                match tasks.iter_mut().find(|task| task.solve.key == solve.key) {
                    Some(task) => task.users.push((id, slot)),
                    None => tasks.push(Task { solve, users: vec![(id, slot)] }),
                }
            }
        }
        queue
    }

    /// Returns a new group while there are any, so that no thread waits for another's analysis. After that, threads
    /// join groups that are under way.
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
