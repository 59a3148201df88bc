//! End-to-end tests of `clew` and `clew-server`.

mod analysis;
mod checkpoints;
mod cli;
mod faults;
mod http;
mod inputs;
mod ledgers;
mod limits;
mod model_data;
mod models;
mod operations;
mod planning;
mod protocol;
mod reconciling;
mod service;
mod sources;
mod suites;
mod tables;
mod trace;
mod unproven;
