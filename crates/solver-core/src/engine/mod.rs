//! The search loop, and the traits through which it sees a problem.

pub(crate) mod budget;
pub(crate) mod cache;
pub(crate) mod memory;
pub(crate) mod observer;
pub(crate) mod policy;
pub(crate) mod problem;
pub(crate) mod search;
pub(crate) mod sliced;
pub(crate) mod tally;
pub(crate) mod trace;
pub(crate) mod unranking;
pub(crate) mod urn;
pub(crate) mod walk;
