//! Address books: the header that each source writes for each destination.

use rustc_hash::FxHashMap;

use super::{Field, Routing};
use crate::{EndpointId, Error, Result, Topology, limits};

#[derive(Clone, Debug)]
pub(super) struct Books {
    pub of_source: Vec<u32>,
    pub headers: Vec<Vec<Option<u32>>>,
}

/// The header fields that are added to an algorithm's own.
#[derive(Clone, Copy)]
pub(super) struct AddedFields {
    /// Which of its node's endpoints the destination is.
    pub slot: Field,
    /// Which VC of each class an ordered packet keeps to.
    pub lane: Field,
}

impl Books {
    pub fn write(topology: &Topology, routing: &dyn Routing, added: AddedFields) -> Result<Self> {
        let mut books = Self { of_source: Vec::new(), headers: Vec::new() };
        let mut known: FxHashMap<_, u32> = FxHashMap::default();
        for source in topology.endpoint_ids() {
            let endpoint = topology.endpoint(source);
            let key = endpoint.injection.map(|_| (routing.book(source), endpoint.passive));
            let book = *known.entry(key).or_insert_with(|| {
                let header = |to| header(topology, routing, added, source, to);
                books.headers.push(topology.endpoint_ids().map(header).collect());
                books.headers.len() as u32 - 1
            });
            books.of_source.push(book);
            if (books.headers.len() * topology.endpoints.len()) as u64 > limits::TABLE_ENTRIES {
                return Err(Error::at("routing.algorithm", "the address books are too large")
                    .help("make the network smaller, or choose another algorithm"));
            }
        }
        Ok(books)
    }
}

fn header(
    topology: &Topology,
    routing: &dyn Routing,
    added: AddedFields,
    source: EndpointId,
    destination: EndpointId,
) -> Option<u32> {
    if !topology.endpoint(source).may_address(topology.endpoint(destination)) {
        return None;
    }
    let header = routing.header(topology, source, destination)?;
    let ejection = topology.endpoint(destination).ejection;
    let slot = match added.slot.radix {
        1 => 0,
        _ => topology.ejections(topology.exit(destination)?).position(|l| Some(l) == ejection)?,
    };
    // The sum of all fields spreads the destinations of any row or column over the lanes.
    let spread = match &routing.layout().fields[..] {
        // A plain id hides the rows and columns in its digits.
        [(_, id)] if added.lane.radix > 1 => digit_sum(id.get(header), added.lane.radix),
        fields => fields.iter().fold(0, |sum: u32, (_, field)| sum.wrapping_add(field.get(header))),
    };
    let spread = spread.wrapping_add(slot as u32);
    Some(header | added.slot.put(slot as u32) | added.lane.put(spread % added.lane.radix))
}

fn digit_sum(value: u32, base: u32) -> u32 {
    if value == 0 { 0 } else { value % base + digit_sum(value / base, base) }
}
