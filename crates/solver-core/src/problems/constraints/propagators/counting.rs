//! How many variables take each value.

use super::{Event, Int, Narrowed, Propagator, Store, watch};
use crate::problems::constraints::store::ensure;

/// Each value is taken as many times as its count says. The values ascend, and may repeat.
pub struct Cardinality {
    pub xs: Vec<Int>,
    pub counts: Vec<(i64, Int)>,
}

impl Propagator for Cardinality {
    fn propagate(&self, store: &mut Store) -> Narrowed {
        let open = self.xs.iter().filter(|&&x| !store.is_fixed(x)).count() as i64;
        let (mut missing, mut previous) = (0, None);
        for &(value, count) in &self.counts {
            let (mut sure, mut possible) = (0, 0);
            for &x in &self.xs {
                let has_it = store.contains(x, value);
                (sure, possible) =
                    (sure + i64::from(has_it && store.is_fixed(x)), possible + i64::from(has_it));
            }
            store.set_bounds(count, sure, possible)?;
            let (least, most) = store.bounds(count);
            missing += if previous.replace(value) == Some(value) { 0 } else { least - sure };
            for &x in self
                .xs
                .iter()
                .take_while(|_| sure < possible && (most == sure || least == possible))
            {
                if !store.is_fixed(x) && store.contains(x, value) {
                    if most == sure {
                        store.remove(x, value)?
                    } else {
                        store.set_bounds(x, value, value)?
                    }
                }
            }
        }
        ensure(missing <= open)
    }

    fn watches(&self) -> Vec<(Int, Event)> {
        [watch(&self.xs, Event::Any), watch(self.counts.iter().map(|it| &it.1), Event::Bounds)]
            .concat()
    }

    fn cost(&self) -> Option<usize> {
        Some(self.xs.len() * self.counts.len())
    }
}
