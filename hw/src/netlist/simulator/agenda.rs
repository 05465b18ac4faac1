//! The steps that have to be taken, because a word that they read has changed.

use super::program::{Program, Word};

pub struct Agenda {
    /// A bit for each step.
    pending: Vec<u64>,
    /// The steps that read each word, word after word.
    readers: Vec<u32>,
    /// Where each word's readers start, and then where the last end.
    starts: Vec<u32>,
}

impl Agenda {
    /// An agenda that has every step.
    pub fn new(Program { words, steps, .. }: &Program) -> Self {
        let mut starts = vec![0; words.len() + 1];
        steps.iter().for_each(|(_, step)| step.reads(|word| starts[word as usize] += 1));
        let mut count = 0;
        for end in &mut starts {
            count += *end;
            *end = count;
        }
        let mut readers = vec![0; count as usize];
        for (index, (_, step)) in steps.iter().enumerate() {
            step.reads(|word| {
                starts[word as usize] -= 1;
                readers[starts[word as usize] as usize] = index as u32;
            });
        }
        let mut agenda = Self { pending: vec![0; steps.len().div_ceil(64)], readers, starts };
        (0..steps.len()).for_each(|step| agenda.add(step));
        agenda
    }

    pub fn add(&mut self, step: usize) {
        self.pending[step / 64] |= 1 << (step % 64);
    }

    #[inline]
    pub fn add_readers(&mut self, word: Word) {
        let (start, end) = (self.starts[word as usize], self.starts[word as usize + 1]);
        for &step in &self.readers[start as usize..end as usize] {
            self.pending[step as usize / 64] |= 1 << (step % 64);
        }
    }

    /// Takes the first step off the agenda. `place` starts at zero, and spares a search among the
    /// steps that have been passed.
    #[inline]
    pub fn take_next(&mut self, place: &mut usize) -> Option<usize> {
        while *self.pending.get(*place)? == 0 {
            *place += 1;
        }
        let bits = self.pending[*place];
        self.pending[*place] = bits & (bits - 1);
        Some(64 * *place + bits.trailing_zeros() as usize)
    }
}
