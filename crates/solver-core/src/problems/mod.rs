//! The built-in problems. Each is checked when it is made, and is [`Searchable`](crate::Searchable).

pub mod knapsack;
pub mod multiset;
pub mod queens;
mod scale;
pub mod wildcard;

pub use scale::Scale;
