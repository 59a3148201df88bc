//! Constraint propagation: removing the values that cannot be part of a solution.
//!
//! A [`Network`] holds a program's propagators. It never changes, and is shared by all threads. Each
//! thread has a [`Store`] of domains, and a [`Fixpoint`] that runs the propagators over it.

mod exclusions;
mod fixpoint;
mod implied;
mod network;
mod posting;
mod propagators;
mod store;
mod watchers;

pub(super) use fixpoint::{Failure, Fixpoint};
pub(super) use network::Network;
#[cfg(test)]
pub(super) use propagators::Strength;
pub(super) use store::{Mark, Store};
