//! Solutions that are a list of positions: those of every kind but models, FlatZinc and wildcards.

use std::sync::Arc;

use solver_core::Decimal;

use super::writer::Writer;
use super::{EncodedSolution, Form, Ids, inline};
use super::{PACKED_NUMBERS, PACKED_TEXTS, RESPONSE_PACKED, RESPONSE_SOLUTIONS};

/// As the number of its field in `Solution`.
#[derive(Clone, Copy)]
pub enum ListKind {
    Queens = 1,
    Permutations = 2,
    Combinations = 3,
    Knapsack = 4,
    SubsetSum = 5,
    ExactCover = 9,
}

// The messages of these kinds number their fields alike.
const ITEMS: u32 = 1;
const INDICES: u32 = 1;
const IDS: u32 = 2;
const FIRST_TOTAL: u32 = 3;

pub struct ListEncoder {
    pub kind: ListKind,
    pub ids: Arc<Ids>,
    pub form: Form,
}

impl ListEncoder {
    #[inline]
    pub fn encode(&self, positions: &[u32], totals: &[Decimal]) -> EncodedSolution {
        if let Form::Packed { .. } = self.form
            && let Some(short) = inline::pack(positions, totals)
        {
            return short;
        }
        self.encode_any_length(positions, totals)
    }

    fn encode_any_length(&self, positions: &[u32], totals: &[Decimal]) -> EncodedSolution {
        let mut response = Writer::default();
        match self.form {
            Form::Named => response.nested(RESPONSE_SOLUTIONS, |solution| {
                solution.nested(self.kind as u32, |it| self.write_named(positions, totals, it));
            }),
            Form::Packed { .. } => response.nested(RESPONSE_PACKED, |packed| {
                packed.signed_numbers(PACKED_NUMBERS, positions.iter().map(|&it| it.into()));
                totals.iter().for_each(|total| packed.decimal(PACKED_TEXTS, *total));
            }),
        }
        response.0
    }

    fn write_named(&self, positions: &[u32], totals: &[Decimal], out: &mut Writer) {
        let ids_field = match self.kind {
            ListKind::Permutations | ListKind::Combinations => ITEMS,
            ListKind::Queens | ListKind::Knapsack | ListKind::SubsetSum | ListKind::ExactCover => {
                out.numbers(INDICES, positions.iter().map(|&it| it.into()));
                IDS
            }
        };
        self.ids.of(positions).for_each(|id| out.text(ids_field, id));
        for (total, field) in totals.iter().zip(FIRST_TOTAL..) {
            out.decimal(field, *total);
        }
    }
}
