//! The table of goals: all that the service does differently for one goal than for another.

use solver_core::{Goal, START_CURSOR};
use solver_proto::{default_goal, v1 as wire};
use tonic::Status;

use crate::status;

pub struct GoalPolicy {
    /// What the engine is asked for.
    pub goal: Goal,
    /// What a request gets if it leaves `threads` at 0.
    pub default_threads: Threads,
    /// Whether a request may set `better_than`.
    pub takes_better_than: bool,
    /// Whether a request must set `how_many`, which the other goals refuse.
    pub takes_how_many: bool,
    /// Whether a request may set `differ_by`.
    pub takes_differ_by: bool,
    /// Whether solutions are packed for a request that allows it. Provisional ones cannot be.
    pub packs: bool,
}

pub enum Threads {
    /// Keeps the order of solutions stable.
    One,
    /// As many as the server allows a call.
    Most,
}

impl GoalPolicy {
    /// Reads a request's `goal` field.
    pub fn read(number: i32, has_objective: bool) -> Result<Self, Status> {
        let unknown = |_| status::invalid_request("goal", &format!("{number} is not a known goal"));
        Ok(Self::of(wire::Goal::try_from(number).map_err(unknown)?, has_objective))
    }

    /// Checks a request's `how_many` field, which a cursor may stand in for.
    pub fn how_many(&self, wanted: u64, cursor: &str) -> Result<u64, Status> {
        let invalid = |cause| Err(status::invalid_request("how_many", cause));
        let is_resumed = !["", START_CURSOR].contains(&cursor);
        match (self.takes_how_many, wanted) {
            (true, 0) if !is_resumed => {
                invalid("GOAL_SAMPLE and GOAL_TOP need it, to say how many to send")
            }
            (false, 1..) => {
                invalid("it needs GOAL_SAMPLE or GOAL_TOP; to stop another goal early, set limit")
            }
            _ => Ok(wanted),
        }
    }

    pub fn differ_by(&self, wanted: u32) -> Result<u32, Status> {
        match (self.takes_differ_by, wanted) {
            (false, 1..) => Err(status::invalid_request("differ_by", "it needs GOAL_TOP")),
            _ => Ok(wanted),
        }
    }

    fn of(goal: wire::Goal, has_objective: bool) -> Self {
        match goal {
            wire::Goal::Unspecified => Self::of(default_goal(has_objective), has_objective),
            wire::Goal::All => Self {
                goal: Goal::All,
                default_threads: Threads::One,
                takes_better_than: false,
                takes_how_many: false,
                takes_differ_by: false,
                packs: true,
            },
            wire::Goal::Count => Self {
                goal: Goal::Count,
                default_threads: Threads::Most,
                takes_better_than: false,
                takes_how_many: false,
                takes_differ_by: false,
                packs: false,
            },
            wire::Goal::Any => Self {
                goal: Goal::Any,
                default_threads: Threads::Most,
                takes_better_than: false,
                takes_how_many: false,
                takes_differ_by: false,
                packs: true,
            },
            wire::Goal::Best => Self {
                goal: Goal::Best,
                default_threads: Threads::Most,
                takes_better_than: true,
                takes_how_many: false,
                takes_differ_by: false,
                packs: true,
            },
            wire::Goal::AllBest => Self {
                goal: Goal::AllBest,
                default_threads: Threads::One,
                takes_better_than: false,
                takes_how_many: false,
                takes_differ_by: false,
                packs: true,
            },
            wire::Goal::Top => Self {
                goal: Goal::Top,
                default_threads: Threads::One,
                takes_better_than: false,
                takes_how_many: true,
                takes_differ_by: true,
                packs: false,
            },
            wire::Goal::Sample => Self {
                goal: Goal::Sample,
                default_threads: Threads::One,
                takes_better_than: false,
                takes_how_many: true,
                takes_differ_by: false,
                packs: true,
            },
        }
    }
}
