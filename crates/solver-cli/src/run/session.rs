//! One run of a search: it prints what arrives, saves checkpoints, and says how it ended.

use std::time::{Duration, Instant};

use anyhow::Result;
use num_bigint::BigUint;
use solver_proto::v1::problem::Kind;
use solver_proto::v1::{Outcome, Problem, Solution, SolveRequest};

use super::Plan;
use super::checkpoint::{Checkpoint, State};
use super::client::Client;
use super::response::LazyResponse;
use super::resuming::{self, Resuming, deadline_after, is_range_assumed, refused_field};
use crate::output::views::View;
use crate::output::{Ending, Exit, Format, PackedRows, Printer, ProgressBar, note};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);

pub struct Session {
    client: Client,
    plan: Plan,
    deadline: Option<Instant>,
    /// How many more solutions this run may take.
    remaining: Option<u64>,
    checkpoint: Option<Checkpoint>,
    started: Instant,
    saved_at: Instant,
    nodes: u64,
    state: State,
    /// The checkpoint was finished before this run.
    was_finished: bool,
    bound: Option<String>,
    /// The best known for the ranks that are not proven, as of the last call that ran out of time.
    provisional: Vec<Solution>,
    /// The service's words, if the search ended with no outcome because it assumed a range.
    range_warning: Option<String>,
    printer: Printer,
    bar: ProgressBar,
}

impl Session {
    pub fn new(client: Client, plan: Plan) -> Result<Self> {
        let checkpoint = plan.checkpoint.clone().map(Checkpoint::lock).transpose()?;
        let saved = checkpoint.as_ref().map(|file| file.load(plan.shard)).transpose()?.flatten();
        let state = saved.unwrap_or_else(|| State { shard: plan.shard, ..State::default() });
        let printed = if plan.goal.improves { 0 } else { u64::try_from(&state.count).unwrap_or(0) };
        Ok(Self {
            client,
            deadline: deadline_after(plan.time_limit),
            remaining: plan.limit,
            checkpoint,
            started: Instant::now(),
            saved_at: Instant::now(),
            nodes: 0,
            was_finished: state.finished,
            state,
            bound: None,
            provisional: Vec::new(),
            range_warning: None,
            printer: Printer::new(plan.format, printed),
            bar: ProgressBar::new(),
            plan,
        })
    }

    /// Searches a problem to an outcome, going on from the checkpoint if there is one.
    pub async fn search(&mut self, problem: &Kind, view: &dyn View) -> Result<Outcome> {
        self.search_from_cursor(problem, view).await.map_err(|error| self.blame_checkpoint(error))
    }

    /// Searches one of a series of problems, which share the session's limits and its count.
    pub async fn search_next(&mut self, problem: &Kind, view: &dyn View) -> Result<Outcome> {
        self.state.cursor.clear();
        self.search_from_cursor(problem, view).await
    }

    async fn search_from_cursor(&mut self, problem: &Kind, view: &dyn View) -> Result<Outcome> {
        let mut request = SolveRequest {
            problem: Some(Problem { kind: Some(problem.clone()) }),
            limit: self.remaining.unwrap_or(0),
            ..self.plan.template.clone()
        };
        if let Some(shard) = self.state.shard.filter(|_| self.state.split.is_none()) {
            match shard.cut(&mut self.client, &request, self.plan.goal, self.deadline).await? {
                Ok(part) => {
                    self.state.cursor = part.cursor;
                    self.state.split = Some(part.split);
                }
                Err(outcome) => return Ok(outcome),
            }
        }
        request.cursor.clone_from(&self.state.cursor);

        let mut client = self.client.clone();
        let count_before = self.state.count.clone();
        let mut responses = Resuming::new(&mut client, request, self.deadline);
        let mut rows = PackedRows::new(problem);
        let mut has_response = false;
        let outcome = loop {
            let response = match responses.next().await {
                Ok(response) => response,
                Err(error) if is_range_assumed(&error) => {
                    self.range_warning = Some(error.to_string());
                    break Outcome::Unspecified;
                }
                Err(error) if has_response => return self.save().and(Err(error)),
                Err(error) => return Err(error),
            };
            let outcome = response.fields.outcome();
            self.accept(response, &count_before + &responses.count, &mut rows, view)?;
            has_response = true;
            if outcome != Outcome::Unspecified {
                break outcome;
            }
            if self.saved_at.elapsed() >= CHECKPOINT_INTERVAL {
                self.save()?;
            }
        };
        let taken = u64::try_from(&responses.count).unwrap_or(u64::MAX);
        self.remaining = self.remaining.map(|remaining| remaining.saturating_sub(taken));
        self.nodes += responses.nodes;
        self.client = client;
        self.state.finished = outcome == Outcome::Complete || self.range_warning.is_some();
        self.save()?;
        Ok(outcome)
    }

    /// The outcome of a series of problems, if the solutions so far are enough to end it.
    pub fn early_outcome(&self) -> Option<Outcome> {
        if self.plan.goal.is_met_by_one && self.state.count > BigUint::ZERO {
            return Some(Outcome::Complete);
        }
        (self.remaining == Some(0)).then_some(Outcome::LimitReached)
    }

    /// Waits for `work`, unless the user's time limit or signal comes first.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T, Outcome> {
        resuming::unless_stopped(&self.client, self.deadline, work).await
    }

    /// Prints a response's solutions, and only then moves the state past them.
    fn accept(
        &mut self,
        mut response: LazyResponse,
        count: BigUint,
        rows: &mut PackedRows,
        view: &dyn View,
    ) -> Result<()> {
        if let Some(legend) = response.fields.legend.take() {
            rows.set_legend(legend);
        }
        if response.found() > 0 && !self.holds_back_best(view) {
            self.bar.suspend(|| {
                self.printer.print(&response.fields.solutions, view)?;
                self.printer.print_packed(response.packed(), rows, view)
            })?;
        }
        let response = response.fields;
        // The plan does not allow improvements to be packed, and ranks never are.
        if let Some(last) = response.solutions.last().filter(|_| self.plan.goal.improves) {
            self.state.best = Some(last.clone());
        }
        if !response.solutions.is_empty() || !response.provisional.is_empty() {
            self.provisional = response.provisional;
        }
        self.state.cursor = response.cursor;
        self.state.count = count;
        if let Some(progress) = response.progress {
            self.bar.show(&progress, &self.state.count);
            let non_empty = |text: String| (!text.is_empty()).then_some(text);
            self.state.best_value = non_empty(progress.best).or(self.state.best_value.take());
            self.bound = non_empty(progress.bound);
        }
        Ok(())
    }

    /// Whether improvements are only shown as progress, and the last one printed at the end.
    fn holds_back_best(&self, view: &dyn View) -> bool {
        self.plan.goal.improves && self.plan.format != Format::Json && !view.prints_improvements()
    }

    fn save(&mut self) -> Result<()> {
        self.saved_at = Instant::now();
        self.checkpoint.as_ref().map_or(Ok(()), |checkpoint| checkpoint.save(&self.state))
    }

    /// Prints what was held back, and the closing line.
    pub fn close(mut self, outcome: Outcome, view: &dyn View) -> Result<Exit> {
        self.bar.clear();
        if self.plan.goal.only_counts
            && matches!(outcome, Outcome::Complete | Outcome::LimitReached)
        {
            self.printer.write(|out| writeln!(out, "{}", self.state.count))?;
        }
        if self.holds_back_best(view) || self.was_finished {
            self.printer.print(self.state.best.as_slice(), view)?;
        }
        // The output of a checkpoint's runs is joined together, so it must hold each rank once.
        let prints_provisional = outcome == Outcome::TimeLimit && self.checkpoint.is_none();
        let provisional = if prints_provisional { &self.provisional[..] } else { &[] };
        if !provisional.is_empty() {
            note("note: time has run out, so the solutions from here on are provisional");
        }
        self.printer.print(provisional, view)?;
        if let Some(warning) = &self.range_warning {
            note(&format!("warning: {warning}"));
        }
        let ending = Ending {
            goal: self.plan.goal,
            outcome,
            count: &self.state.count,
            how_many: self.plan.template.how_many,
            provisional: provisional.len(),
            best_value: self.state.best_value.as_deref(),
            bound: self.bound.as_deref().filter(|_| self.range_warning.is_none()),
            shard: self.state.shard_name(),
            time_limit: self.plan.time_limit.unwrap_or_default(),
            elapsed: self.started.elapsed(),
            nodes: self.nodes,
            is_preview: self.plan.is_preview,
            is_range_assumed: self.range_warning.is_some(),
        };
        Ok(self.printer.write(|out| view.close(&ending, out))?)
    }

    /// The user gave a checkpoint and not a cursor, so a refusal of the cursor names the file.
    fn blame_checkpoint(&self, error: anyhow::Error) -> anyhow::Error {
        match (&self.checkpoint, refused_field(&error)) {
            (Some(checkpoint), Some(refused)) if refused.field == "cursor" => {
                checkpoint.refusal(refused.description.trim_start_matches("the cursor "))
            }
            _ => error,
        }
    }
}
