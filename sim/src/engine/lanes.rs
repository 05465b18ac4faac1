//! Arithmetic on one value for each VC of a link, four VCs to a machine word.

use super::arbiter::priority;
use super::table::Shared;

/// The sender's view of a channel: its credits, plus [`FREE`] unless a packet owns it.
pub(super) type Level = u16;
pub(super) const FREE: Level = 1 << 14;

/// What a flit asks of a channel, coded so that it may move if `level + need` has the bit [`ENOUGH`].
/// One addition then serves heads and bodies alike.
pub(super) type Need = u16;
const ENOUGH: u16 = 1 << 15;
/// The need of a flit that follows its head: one credit.
const FOLLOWS: Need = ENOUGH - 1;
/// The need for a channel that the flit does not want.
pub(super) const NEVER: Need = 0;

/// The need of a head: that the channel is free, and has `credits`.
#[inline(always)]
pub(super) fn head_need(credits: u32) -> Need {
    ENOUGH - FREE - credits as Need
}

#[inline(always)]
pub(super) fn credits(level: Level) -> u16 {
    level % FREE
}

/// The lanes in words of four.
#[inline(always)]
fn words<const V: usize>(lanes: &[u16; V]) -> impl Iterator<Item = u64> {
    lanes
        .chunks(4)
        .map(|four| four.iter().rev().fold(0, |word, &lane| word << 16 | u64::from(lane)))
}

/// Whether any lane of any of `sums` has the bit [`ENOUGH`].
#[inline(always)]
fn any_is_enough<const V: usize>(sums: impl Iterator<Item = u64>) -> bool {
    sums.fold(0, |any, sum| any | sum) & (u64::from(ENOUGH) * Tables::<V>::ONES) != 0
}

/// Whether any VC has the level that is needed of it.
#[inline(always)]
pub(super) fn any_has_room<const V: usize>(levels: &[Level; V], needs: &[Need; V]) -> bool {
    any_is_enough::<V>(words(levels).zip(words(needs)).map(|(levels, needs)| levels + needs))
}

/// How a VC stands in the arbiter of its input, where the greatest wins. The high byte is 1 if its
/// front flit can move, and the low byte is its priority.
pub(super) type Standing = u16;

/// When `winner` has been granted, and before any VC is known to move again.
pub(super) const fn standing_after(winner: u8, vc: u8) -> Standing {
    priority(winner, vc) as Standing
}

#[inline(always)]
pub(super) fn standings_after<const V: usize>(winner: u8) -> [Standing; V] {
    *Shared(Tables::<V>::STANDINGS).at(winner.into())
}

#[inline(always)]
pub(super) fn set_can_move(standing: &mut Standing, moves: bool) {
    bytemuck::bytes_of_mut(standing)[usize::from(cfg!(target_endian = "little"))] = moves.into();
}

#[inline(always)]
pub(super) fn is_beaten<const V: usize>(own: Standing, all: &[Standing; V]) -> bool {
    let lift = u64::from(ENOUGH - 1 - own) * Tables::<V>::ONES;
    any_is_enough::<V>(words(all).map(|four| four + lift))
}

/// The `needs` of the VCs among the bits of `vcs`, and [`NEVER`] for the others.
#[inline(always)]
pub(super) fn needs_among<const V: usize>(needs: &[Need; V], vcs: u32) -> [Need; V] {
    const MASKS: [u64; 16] = {
        let (mut masks, mut bit) = ([0; 16], 0);
        while bit < 16 * 4 {
            let (four, lane) = (bit / 4, bit % 4);
            masks[four] |= ((four as u64 >> lane & 1) * Need::MAX as u64) << (16 * lane);
            bit += 1;
        }
        masks
    };
    let mut kept = [NEVER; V];
    for (index, (four, word)) in kept.chunks_mut(4).zip(words(needs)).enumerate() {
        let word = word & MASKS[(vcs >> (4 * index)) as usize % 16];
        four.iter_mut().enumerate().for_each(|(lane, need)| *need = (word >> (16 * lane)) as Need);
    }
    kept
}

/// The needs of the later flits of a packet that owns `vc`.
#[inline(always)]
pub(super) fn following<const V: usize>(vc: usize) -> &'static [Need; V] {
    &Tables::<V>::FOLLOWING[vc]
}

/// How attractive a VC is to a head, and whether the head may take it.
#[derive(Clone, Copy)]
pub(super) struct Attraction(u32);

impl Attraction {
    /// Any VC that may be taken ranks above any other.
    const MAY_TAKE: u32 = (ENOUGH as u32) << 1;

    /// 0 if it may not be taken.
    #[inline(always)]
    pub fn value(self) -> u32 {
        self.0.saturating_sub(Self::MAY_TAKE)
    }
}

#[inline(always)]
pub(super) fn attractions<const V: usize>(
    levels: &[Level; V],
    needs: &[Need; V],
    preference: Option<&[u32]>,
) -> [Attraction; V] {
    let of = |vc: usize, value: u32| {
        Attraction(u32::from((levels[vc] + needs[vc]) & ENOUGH) << 1 | value)
    };
    match preference {
        None => std::array::from_fn(|vc| of(vc, credits(levels[vc]).into())),
        Some(table) => std::array::from_fn(|vc| of(vc, table[usize::from(credits(levels[vc]))])),
    }
}

/// The lowest VC of the greatest attraction.
#[inline(always)]
pub(super) fn most_attractive<const V: usize>(attractions: [Attraction; V]) -> usize {
    let ranked = (0..V).map(|vc| attractions[vc].0 * V as u32 + (V - 1 - vc) as u32);
    V - 1 - ranked.fold(0, u32::max) as usize % V
}

struct Tables<const V: usize>;

impl<const V: usize> Tables<V> {
    /// A 1 in each lane of a word.
    const ONES: u64 = 0x0001_0001_0001_0001 >> (16 * 4usize.saturating_sub(V));

    /// By the last winner of an input.
    const STANDINGS: &'static [[Standing; V]; V] = &{
        let (mut standings, mut index) = ([[0; V]; V], 0);
        while index < V * V {
            let (winner, vc) = (index / V, index % V);
            standings[winner][vc] = standing_after(winner as u8, vc as u8);
            index += 1;
        }
        standings
    };

    /// By the VC that a packet owns.
    const FOLLOWING: &'static [[Need; V]; V] = &{
        let (mut needs, mut vc) = ([[NEVER; V]; V], 0);
        while vc < V {
            needs[vc][vc] = FOLLOWS;
            vc += 1;
        }
        needs
    };
}
