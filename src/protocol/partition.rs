//! A partition of states that is refined in place, in time proportional to the states that are marked.
//!
//! Each block is a range of one array, with its marked states at the front. A split gives the new number to the
//! smaller part, which is what bounds Hopcroft's algorithm by `m log n`.

use super::machine::into_rows;

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
    marked: u32,
}

/// A state's block, and its position in `members`.
#[derive(Clone, Copy, Default)]
struct Seat {
    block: u32,
    position: u32,
}

pub(super) struct Partition {
    members: Vec<u32>,
    seats: Vec<Seat>,
    blocks: Vec<Span>,
    touched: Vec<u32>,
}

impl Partition {
    /// From `(block, state)` pairs, with blocks numbered from 0 without a gap, and states below `state_count`.
    pub fn new(state_count: usize, block_count: usize, assigned: &[(u32, u32)]) -> Self {
        let (bounds, members) = into_rows(block_count, assigned.iter().copied());
        let blocks = bounds.windows(2).map(|pair| Span { start: pair[0], end: pair[1], marked: 0 }).collect();
        let mut partition =
            Self { members, seats: vec![Seat::default(); state_count], blocks, touched: Vec::new() };
        (0..block_count).for_each(|block| partition.seat(block));
        partition
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn block_of(&self, state: u32) -> usize {
        self.seats[state as usize].block as usize
    }

    pub fn members(&self, block: usize) -> &[u32] {
        let Span { start, end, .. } = self.blocks[block];
        &self.members[start as usize..end as usize]
    }

    /// Separates `states`, which must be distinct, from the others of their blocks.
    pub fn split_off(&mut self, states: impl Iterator<Item = u32>) {
        states.for_each(|state| self.mark(state));
        while let Some(block) = self.touched.pop() {
            let span = &mut self.blocks[block as usize];
            let Span { start, end, marked } = *span;
            let middle = start + marked;
            span.marked = 0;
            if middle == end {
                continue;
            }
            let smaller = if marked <= end - middle {
                span.start = middle;
                Span { start, end: middle, marked: 0 }
            } else {
                span.end = middle;
                Span { start: middle, end, marked: 0 }
            };
            self.blocks.push(smaller);
            self.seat(self.blocks.len() - 1);
        }
    }

    fn mark(&mut self, state: u32) {
        let Seat { block, position } = self.seats[state as usize];
        let span = &mut self.blocks[block as usize];
        if span.marked == 0 {
            self.touched.push(block);
        }
        let front = span.start + span.marked;
        span.marked += 1;
        self.seats[self.members[front as usize] as usize].position = position;
        self.seats[state as usize].position = front;
        self.members.swap(front as usize, position as usize);
    }

    fn seat(&mut self, block: usize) {
        let Span { start, end, .. } = self.blocks[block];
        for position in start..end {
            self.seats[self.members[position as usize] as usize] = Seat { block: block as u32, position };
        }
    }
}
