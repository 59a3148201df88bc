//! Watching a search.

/// Sees every node that a [`Search`](crate::Search) visits. The root is at depth 0.
///
/// `()` is the observer that does nothing, and compiles to nothing.
pub trait Observer<P> {
    /// The search has arrived at a node (pre-order).
    #[inline]
    fn enter(&mut self, _problem: &P, _depth: usize) {}

    /// The node just entered is a solution that the search wants.
    #[inline]
    fn solved(&mut self, _problem: &P, _depth: usize) {}

    /// Everything below the node has been searched, and it is about to be left (post-order).
    #[inline]
    fn leave(&mut self, _problem: &P, _depth: usize) {}
}

impl<P> Observer<P> for () {}

impl<P, O: Observer<P>> Observer<P> for &mut O {
    fn enter(&mut self, problem: &P, depth: usize) {
        (**self).enter(problem, depth);
    }

    fn solved(&mut self, problem: &P, depth: usize) {
        (**self).solved(problem, depth);
    }

    fn leave(&mut self, problem: &P, depth: usize) {
        (**self).leave(problem, depth);
    }
}
