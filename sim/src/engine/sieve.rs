//! Runs a pass over a list, and sorts what it yields into the lists of later passes.

use super::arena::Arena;
use super::lists::{BATCH, List, Untyped};
use super::table::{Shared, Table};

/// A shorter pass gains nothing from prefetching or from vectors.
const LONG_PASS: usize = 24;
/// How many steps early a pass asks for a cache line that it will need.
const LEAD: usize = 12;

/// Takes a `step` for each input and its index. A long pass first shows the input to `prefetch`.
#[inline(always)]
pub(super) fn pass<I: Copy>(
    arena: &mut Arena,
    inputs: &[I],
    prefetch: impl Fn(&Arena, I),
    mut step: impl FnMut(&mut Arena, usize, I),
) {
    let early = if inputs.len() < LONG_PASS { 0 } else { inputs.len() - LEAD };
    let inputs = Shared(inputs);
    for index in 0..early {
        prefetch(arena, *inputs.at(index + LEAD));
        step(arena, index, *inputs.at(index));
    }
    for index in early..inputs.0.len() {
        step(arena, index, *inputs.at(index));
    }
}

/// A range of marks.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    least: u32,
    /// How far the greatest is above the least.
    span: u32,
}

impl Marks {
    pub const fn between(least: u32, greatest: u32) -> Self {
        Self { least, span: greatest - least }
    }

    pub const fn only(mark: u32) -> Self {
        Self::between(mark, mark)
    }
}

/// A list, and the marks of the items that go to it.
pub(super) struct Exit<'a>(&'a mut Untyped, Marks);

impl<T> List<T> {
    #[inline(always)]
    pub(super) fn taking(&mut self, marks: Marks) -> Exit<'_> {
        Exit(&mut self.untyped, marks)
    }
}

pub(super) struct Sieve {
    /// Each item of a pass, and its mark.
    marked: Box<[[u32; 2]]>,
    /// The shortest pass that is sorted with vectors. None is, if the processor has none.
    vectors_from: usize,
}

impl Sieve {
    pub fn new(capacity: usize) -> Self {
        let vectors_from = if vectors::are_present() { LONG_PASS } else { usize::MAX };
        Self { marked: vec![[0; 2]; capacity + BATCH].into(), vectors_from }
    }

    /// A [`pass`] whose steps each give the bits of an item, and its mark.
    #[inline(always)]
    pub fn sort<I: Copy, const N: usize>(
        &mut self,
        arena: &mut Arena,
        inputs: &[I],
        exits: [Exit; N],
        prefetch: impl Fn(&Arena, I),
        mut step: impl FnMut(&mut Arena, I) -> (u32, u32),
    ) {
        if inputs.len() < self.vectors_from {
            let mut exits = exits.map(|Exit(list, marks)| (list.appender(), marks));
            return pass(
                arena,
                inputs,
                prefetch,
                #[inline(always)]
                |arena, _, input| {
                    let (item, mark) = step(arena, input);
                    for (list, Marks { least, span }) in &mut exits {
                        list.push_if(mark.wrapping_sub(*least) <= *span, item);
                    }
                },
            );
        }
        let mut marked = Table(&mut self.marked);
        pass(
            arena,
            inputs,
            prefetch,
            #[inline(always)]
            |arena, index, input| (marked[index][0], marked[index][1]) = step(arena, input),
        );
        // A copy, so that the marks above stay constants.
        let exits = exits.map(|Exit(list, marks)| Exit(list, marks));
        // SAFETY: no pass is this long unless the processor has the instructions.
        unsafe { vectors::sort(marked.0, inputs.len(), exits) };
    }
}

#[cfg(target_arch = "x86_64")]
mod vectors {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{BATCH, Exit, Marks};

    pub fn are_present() -> bool {
        is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("popcnt")
    }

    /// Sorts the first `count` items, a batch at a time.
    #[target_feature(enable = "avx512f,popcnt")]
    pub fn sort<const N: usize>(marked: &[[u32; 2]], count: usize, exits: [Exit; N]) {
        let all = |value: u32| _mm512_set1_epi32(value.cast_signed());
        let evens = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
        let odds = _mm512_add_epi32(evens, all(1));
        let mut exits = exits.map(|Exit(list, marks)| (list.appender::<u32>(), marks));
        let (batches, _) = marked[..count.next_multiple_of(BATCH)].as_chunks::<BATCH>();
        for (index, &batch) in batches.iter().enumerate() {
            let [low, high]: [__m512i; 2] = cast(batch);
            let items = _mm512_permutex2var_epi32(low, evens, high);
            let marks = _mm512_permutex2var_epi32(low, odds, high);
            let live = _mm512_cmplt_epu32_mask(evens, all(2 * (count - index * BATCH) as u32));
            for (list, Marks { least, span }) in &mut exits {
                let above = _mm512_sub_epi32(marks, all(*least));
                let kept = _mm512_mask_cmple_epu32_mask(live, above, all(*span));
                let packed = _mm512_maskz_compress_epi32(kept, items);
                list.push_first(kept.count_ones() as usize, cast(packed));
            }
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod vectors {
    pub fn are_present() -> bool {
        false
    }

    pub unsafe fn sort<const N: usize>(_: &[[u32; 2]], _: usize, _: [super::Exit; N]) {
        unreachable!("there are no vectors")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::arena::Memory;

    #[test]
    fn each_list_gets_its_items_in_order_with_vectors_and_without() {
        let mark = |item: u32| item.wrapping_mul(0x9E37_79B9) >> 29 << 29;
        let ranges = [(0, 0), (1 << 29, 3 << 29), (2 << 29, u32::MAX)];
        for (count, scalar) in (0..100).flat_map(|count| [(count, false), (count, true)]) {
            let mut sieve = Sieve::new(count as usize);
            if scalar {
                sieve.vectors_from = usize::MAX;
            }
            let inputs: Vec<u32> = (1..=count).collect();
            let mut lists = ranges.map(|range| (List::<u32>::new(inputs.len() + 1), range));
            lists.iter_mut().for_each(|(list, _)| list.appender().push(777));
            let exits = lists.each_mut().map(|(list, (a, b))| list.taking(Marks::between(*a, *b)));
            sieve.sort(
                &mut Memory::new(0),
                &inputs,
                exits,
                |_, _| (),
                |_, item| (item, mark(item)),
            );
            for (list, (least, greatest)) in lists {
                let wanted = (1..=count).filter(|&item| (least..=greatest).contains(&mark(item)));
                assert_eq!(list.as_slice(), [777].into_iter().chain(wanted).collect::<Vec<_>>());
            }
        }
    }
}
