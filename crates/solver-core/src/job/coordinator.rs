//! What the workers of a running job share, behind one lock.
//!
//! At every moment, the solutions reported or counted and the parts in the schedule make up the
//! whole search, with no overlap. A worker's turn changes both in one step, or is discarded whole.
//! So a cursor can be written, or the job stopped, at any time and without waiting for any worker.

use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use super::explorer::Findings;
use super::outbox::Outbox;
use super::schedule::{Handover, Schedule, Task};
use super::standing::Standing;
use super::strand::Part;
use super::{Job, cursor};
use crate::{Error, Footprint, Options, Outcome, Progress, Report, Score, Tally};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// What a worker is to do in its next turn.
pub(super) struct Orders<S> {
    pub task: Task<S>,
    /// The least score that is still wanted.
    pub least: Score,
    pub deadline: Option<Instant>,
}

/// What a worker did in a turn.
pub(super) struct Turn<S> {
    pub batch: Batch<S>,
    pub findings: Findings,
    pub handover: Handover<S>,
}

pub(super) struct Batch<S> {
    pub solutions: Vec<S>,
    pub bytes: usize,
    /// The worker found one more, which was too large to fit, and cannot put it back.
    pub has_overshot: bool,
}

impl<S> Batch<S> {
    pub fn new() -> Self {
        Self { solutions: Vec::new(), bytes: 0, has_overshot: false }
    }
}

pub(super) struct Coordinator<S> {
    options: Options,
    pub schedule: Schedule<S>,
    standing: Standing<S>,
    outbox: Outbox<S>,
    strands_footprint: Option<Footprint>,
    has_ended: bool,

    count: Tally,
    nodes: u64,
    fraction: f64,
    started: Instant,
    progress_due: Instant,
}

impl<S> Coordinator<S> {
    pub fn new(job: Job<S>, workers: usize) -> Self {
        let share = 1.0 / job.strands.len() as f64;
        let mut schedule = Schedule::new(workers);
        schedule.add_work(
            job.strands.into_iter().map(|strand| Part { strand, share }),
            job.tree.explorer,
        );
        let started = Instant::now();
        let mut coordinator = Self {
            options: job.options,
            schedule,
            standing: Standing::new(job.header, job.tree.assumptions, job.tree_of_ties),
            outbox: Outbox::new(),
            strands_footprint: Some(job.strands_footprint),
            has_ended: false,
            count: Tally::default(),
            nodes: 0,
            fraction: 0.0,
            started,
            progress_due: started + PROGRESS_INTERVAL,
        };
        coordinator.end_if_done();
        coordinator
    }

    /// Gives a worker its next turn, once there is work and room. `None` dismisses it.
    pub fn poll_orders(&mut self, worker: usize, waker: &Waker) -> Poll<Option<Orders<S>>> {
        if self.has_ended {
            return Poll::Ready(None);
        }
        let batch = if self.standing.allows_batches() { self.options.max_batch.max(1) } else { 1 };
        if !self.outbox.is_full()
            && let Some(task) = self.schedule.assign(worker, batch.min(self.wanted()))
        {
            let least = self.standing.header.least();
            return Poll::Ready(Some(Orders { task, least, deadline: self.options.deadline }));
        }
        self.schedule.rest(worker, waker);
        Poll::Pending
    }

    /// Records a worker's solutions together with what it has left.
    pub fn publish(&mut self, worker: usize, Turn { mut batch, mut findings, handover }: Turn<S>) {
        if self.has_ended || handover.epoch != self.schedule.epoch {
            return;
        }
        if batch.has_overshot || batch.solutions.len() > self.wanted() {
            return self.schedule.repeat(worker, handover.explorer, batch.solutions.len());
        }
        if let Some(assumption) = self.standing.assumption_against_rank(&findings) {
            return self.end_unproven(assumption.variable.clone());
        }
        self.schedule.accept(worker, handover);
        self.nodes += findings.nodes;
        self.count.absorb(std::mem::take(&mut findings.counted));
        if self.standing.sift(&mut batch.solutions, findings) {
            self.schedule.drop_work();
        }
        if !batch.solutions.is_empty() {
            self.count.add(batch.solutions.len() as u64);
            self.post(batch, None);
        }
        self.end_if_done();
        if self.options.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            self.stop(Outcome::TimeLimit);
        }
        if self.schedule.can_start_another() {
            self.schedule.wake_workers();
        }
    }

    /// How many more solutions the limit allows.
    fn wanted(&self) -> usize {
        let left = self.options.limit.map(|limit| limit.saturating_sub(self.count.saturated()));
        left.and_then(|left| usize::try_from(left).ok()).unwrap_or(usize::MAX)
    }

    fn end_if_done(&mut self) {
        if self.schedule.is_empty() {
            if let Some(assumption) = self.standing.open_assumption() {
                return self.end_unproven(assumption.variable.clone());
            }
            let Some((explorer, strand)) = self.standing.turn_to_ties() else {
                return self.stop(Outcome::Complete);
            };
            self.schedule.drop_work();
            let whole = Part { strand, share: 1.0 };
            self.schedule.add_work([whole].into_iter(), explorer);
            self.fraction = 0.0;
            self.post(Batch::new(), None);
        }
        if self.wanted() == 0 {
            self.stop(Outcome::LimitReached);
        }
    }

    fn end_unproven(&mut self, variable: String) {
        self.post_last(None);
        self.fail(Error::RangeAssumed(variable));
    }

    /// Ends the job with a last report, unless it has ended already. If that report is to have
    /// provisional solutions, it may come only when the current turn ends.
    pub fn stop(&mut self, outcome: Outcome) {
        if self.wants_provisional(Some(outcome)) && self.schedule.has_turn_under_way() {
            // The worker has them, so the job ends with its turn.
            self.options.deadline = Some(Instant::now());
        } else if !self.has_ended {
            self.post_last(Some(outcome));
            self.end();
        }
    }

    fn wants_provisional(&self, outcome: Option<Outcome>) -> bool {
        outcome == Some(Outcome::TimeLimit) && self.standing.has_ranks()
    }

    pub fn fail(&mut self, error: Error) {
        if !self.has_ended {
            self.outbox.push(Err(error), 0);
            self.end();
        }
    }

    fn end(&mut self) {
        self.has_ended = true;
        self.strands_footprint = None;
        self.schedule.drop_work();
        self.schedule.wake_workers();
    }

    /// Reports progress, unless the reader has something to read already.
    pub fn request_progress(&mut self) {
        if !self.has_ended && self.outbox.is_empty() {
            self.post(Batch::new(), None);
        }
    }

    /// The last report always has a cursor, also if an error follows it in place of an outcome.
    fn post_last(&mut self, outcome: Option<Outcome>) {
        self.options.omit_cursors = false;
        self.post(Batch::new(), outcome);
    }

    fn post(&mut self, Batch { solutions, bytes, .. }: Batch<S>, outcome: Option<Outcome>) {
        let now = Instant::now();
        let has_progress = solutions.is_empty() || self.standing.reports_improvements();
        let progress = (has_progress || now >= self.progress_due).then(|| self.progress(now));
        let mut cursor = String::new();
        if !self.options.omit_cursors {
            let strands = self.schedule.parts().map(|part| &part.strand);
            cursor = cursor::encode(&self.standing.header, strands);
        }
        let mut provisional = Vec::new();
        if self.wants_provisional(outcome) {
            provisional = self.schedule.take_provisional();
            provisional.truncate(self.wanted());
        }
        // Solutions take more room in memory than their weight says.
        let held = 2 * bytes + solutions.capacity() * size_of::<S>();
        let bytes = size_of::<Report<S>>() + held + cursor.len();
        self.outbox.push(Ok(Report { solutions, cursor, progress, outcome, provisional }), bytes);
    }

    fn progress(&mut self, now: Instant) -> Progress {
        self.progress_due = now + PROGRESS_INTERVAL;
        let left: f64 = self.schedule.parts().map(|part| part.share).sum();
        self.fraction = self.fraction.max(1.0 - left).min(1.0);
        let header = &self.standing.header;
        Progress {
            count: self.count.total(),
            nodes: self.nodes,
            elapsed: now - self.started,
            fraction: self.fraction,
            best: header.best,
            bound: self.standing.proven_bound(self.schedule.is_empty()),
            optimum_proven: header.proven && header.best.is_some(),
        }
    }

    pub fn poll_report(&mut self, waker: &Waker) -> Poll<Option<Result<Report<S>, Error>>> {
        let was_over_half = self.outbox.is_over_half();
        let Some(report) = self.outbox.pop(waker) else {
            return if self.has_ended { Poll::Ready(None) } else { Poll::Pending };
        };
        if was_over_half && !self.outbox.is_over_half() {
            self.schedule.wake_workers();
        }
        Poll::Ready(Some(report))
    }
}
