//! The Clew service: from the wire to the engine and back, and what it takes to run it.
//!
//! **Internal.** This library is shared by `clew-server` and `clew`, and may change in any release.
//! The stable interfaces are the gRPC API and `solver-core`.

mod admission;
mod auth;
mod call;
mod charged;
mod encoding;
mod explain;
mod goal;
mod grpc;
mod http;
mod kinds;
mod listener;
mod metrics;
mod reconcile;
mod request;
mod serve;
mod service;
mod settings;
mod signal;
mod solve;
mod split;
mod status;
mod suite;
#[cfg(test)]
mod tests;
mod trace;
mod values;

pub use http::{Backend, local_backend, serve_page};
pub use kinds::model::{outline, source_outline};
pub use serve::serve;
pub use service::Solver;
pub use settings::{Limits, LogFormat, Settings};
pub use signal::stop_signal;
pub use solver_core::problems::model::{Domain, Outline};
pub use solver_core::problems::reconcile::party_key;
