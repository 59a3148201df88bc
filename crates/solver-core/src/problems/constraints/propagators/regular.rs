//! The variables spell a word that an automaton accepts.

use std::sync::Arc;

use super::{Event, Int, Narrowed, Propagator, Store, watch};
use crate::problems::bits::ones;
use crate::problems::constraints::store::ensure;

/// States and symbols are numbered from 0.
#[derive(Clone)]
pub(crate) struct Automaton {
    pub symbols: usize,
    /// The state after each state and symbol, if there is one.
    pub next: Arc<[Option<u32>]>,
    pub start: usize,
    pub accepts: Arc<[bool]>,
}

pub struct Regular {
    pub xs: Vec<Int>,
    pub automaton: Automaton,
}

fn has(set: &[u64], member: usize) -> bool {
    set[member / 64] >> (member % 64) & 1 == 1
}

fn insert(set: &mut [u64], member: usize) {
    set[member / 64] |= 1 << (member % 64);
}

impl Regular {
    /// Visits each move that `x` allows from one of `states`, as (state, symbol, next state).
    #[inline]
    fn for_moves(
        &self,
        store: &Store,
        x: Int,
        states: &[u64],
        mut visit: impl FnMut(usize, usize, usize),
    ) {
        let Automaton { symbols, ref next, .. } = self.automaton;
        for origin in (0..symbols).step_by(64) {
            let allowed = store.window(x, origin as i64);
            for (word, &states) in states.iter().enumerate() {
                for state in ones(states).map(|bit| 64 * word + bit) {
                    for symbol in ones(allowed).map(|bit| origin + bit) {
                        next[state * symbols + symbol]
                            .inspect(|&to| visit(state, symbol, to as usize));
                    }
                }
            }
        }
    }
}

impl Propagator for Regular {
    /// Finds the states that each prefix can reach, and then, backwards, those that lead on to
    /// acceptance. A symbol stays if some move between such states uses it.
    fn propagate(&self, store: &mut Store) -> Narrowed {
        let Automaton { symbols, start, ref accepts, .. } = self.automaton;
        let (width, symbol_words) = (accepts.len().div_ceil(64), symbols.div_ceil(64));
        self.xs.iter().try_for_each(|&x| store.set_bounds(x, 0, symbols as i64 - 1))?;
        store.with_scratch(|store, scratch| {
            scratch.words.resize((self.xs.len() + 2) * width + symbol_words, 0);
            let (used, rest) = scratch.words.split_at_mut(symbol_words);
            let (useful, layers) = rest.split_at_mut(width);
            insert(layers, start);
            for (position, &x) in self.xs.iter().enumerate() {
                let (from, to) = layers[position * width..].split_at_mut(width);
                self.for_moves(store, x, from, |_, _, next| insert(to, next));
            }
            let last = &mut layers[self.xs.len() * width..];
            for (word, states) in last.iter_mut().enumerate() {
                *states = ones(*states).map(|bit| u64::from(accepts[64 * word + bit]) << bit).sum();
            }
            ensure(last.iter().any(|&states| states != 0))?;
            for (position, &x) in self.xs.iter().enumerate().rev() {
                let (from, to) = layers[position * width..].split_at_mut(width);
                self.for_moves(store, x, from, |state, symbol, next| {
                    if has(to, next) {
                        insert(useful, state);
                        insert(used, symbol);
                    }
                });
                from.iter_mut()
                    .zip(&mut *useful)
                    .for_each(|(from, useful)| *from = std::mem::take(useful));
                for (origin, used) in (0..).step_by(64).zip(&mut *used) {
                    store.remove_window(x, origin, !std::mem::take(used))?;
                }
            }
            Ok(())
        })
    }

    fn watches(&self) -> Vec<(Int, Event)> {
        watch(&self.xs, Event::Any)
    }

    fn is_idempotent(&self) -> bool {
        true
    }

    fn cost(&self) -> Option<usize> {
        Some(self.xs.len() * self.automaton.next.len() / 2)
    }
}
