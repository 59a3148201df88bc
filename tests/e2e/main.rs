//! End-to-end tests of `clew` and `clew-server`.

mod checkpoints;
mod cli;
mod faults;
mod models;
mod operations;
mod service;
mod tables;
