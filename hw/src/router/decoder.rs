//! Route computation: a few comparators on the header, and a small table for each virtual channel.

use nocsmith_net::ids::{bits_for, low_bits};
use nocsmith_net::routing::{Candidate, Decision, Routes, Term};

use crate::link::{Header, pack};
use crate::netlist::{Builder, Row, Signal};
use crate::network::RouteRam;

/// For each virtual channel of an input, the table entries that packets use.
pub type Entries<'a> = Vec<Vec<(u32, &'a Decision)>>;

/// The digit of each term in one entry, where it counts.
type Digits = Vec<Option<u32>>;

/// A term with more bounds than this has its range coded in binary, not as a bit for each bound.
const MOST_THERMOMETER_BOUNDS: usize = 4;
/// Larger tables are not searched for index bits to leave out.
const MOST_ROWS_TO_MINIMISE: usize = 256;

/// One bit of a table's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Test {
    /// The field reaches this one of the term's bounds.
    Reaches(usize),
    /// A bit of the number of the field's range.
    RangeBit(u32),
    /// A bit of the field itself.
    FieldBit(u32),
}

impl Test {
    fn all(term: &Term) -> Vec<Self> {
        let bounds = term.bounds.len();
        let range: Vec<Self> = match bounds {
            0..=MOST_THERMOMETER_BOUNDS => (0..bounds).map(Self::Reaches).collect(),
            _ => (0..bits_for(bounds as u32 + 1)).map(Self::RangeBit).collect(),
        };
        (0..term.low_bits).map(Self::FieldBit).chain(range).collect()
    }

    fn holds(self, term: &Term, digit: u32) -> bool {
        match self {
            Self::Reaches(bound) => (digit >> term.low_bits) as usize > bound,
            Self::RangeBit(bit) => digit >> term.low_bits >> bit & 1 == 1,
            Self::FieldBit(bit) => digit >> bit & 1 == 1,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Rule {
    pattern: u64,
    care: u64,
    decision: Decision,
    /// The headers that it is for, in words.
    condition: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decoder {
    terms: Vec<(String, Term)>,
    /// The bits of the index, each with its term.
    tests: Vec<(usize, Test)>,
    /// For each virtual channel that packets use.
    tables: Vec<Vec<Rule>>,
    /// For programmable routes. There are then no tests, and a rule for each word of the RAM.
    ram: Option<RouteRam>,
}

/// What the decoder says of a flit on one virtual channel.
pub struct Decoded<'m> {
    /// A bit for each of [`Decoder::candidates`].
    pub wants: Signal<'m>,
    /// The header bits that were asked for, as the flit leaves with them.
    pub header: Signal<'m>,
}

impl Decoder {
    pub fn new(routes: &Routes, view: usize, entries: &Entries) -> Self {
        let view = &routes.views[view];
        let terms: Vec<(String, Term)> = view
            .terms()
            .map(|term| (routes.layout.name_of(term.field).to_owned(), term.clone()))
            .collect();
        let tests = terms.iter().enumerate().flat_map(|(index, (_, term))| {
            Test::all(term).into_iter().map(move |test| (index, test))
        });
        let mut decoder = Self { tests: tests.collect(), terms, tables: Vec::new(), ram: None };
        let used: Vec<Vec<(Digits, &Decision)>> = (entries.iter().filter(|used| !used.is_empty()))
            .map(|used| {
                used.iter()
                    .map(|&(entry, decision)| (view.digits(entry).collect(), decision))
                    .collect()
            })
            .collect();
        if used.iter().all(|rows| rows.len() <= MOST_ROWS_TO_MINIMISE) {
            let codes: Vec<Vec<_>> = used
                .iter()
                .map(|rows| {
                    rows.iter()
                        .map(|(digits, decision)| (decoder.code(digits), *decision))
                        .collect()
                })
                .collect();
            let mut kept = u64::MAX;
            for bit in (0..decoder.tests.len()).rev() {
                let fewer = kept & !(1 << bit);
                kept = if codes.iter().all(|rows| tells_apart(rows, fewer)) { fewer } else { kept };
            }
            let mut bits = (0..).map(|bit| kept >> bit & 1 == 1);
            decoder.tests.retain(|_| bits.next() == Some(true));
        }
        decoder.tables = used.iter().map(|rows| decoder.rules(rows)).collect();
        decoder
    }

    pub fn programmable(ram: RouteRam) -> Self {
        let rule = |&(word, candidate): &(u32, Candidate)| Rule {
            pattern: word.into(),
            care: low_bits(ram.word_bits).into(),
            decision: Decision { candidates: vec![candidate], ..Decision::default() },
            condition: format!("entry {word}"),
        };
        let tables = vec![ram.words.iter().map(rule).collect(); ram.initial.len()];
        Self { terms: Vec::new(), tests: Vec::new(), tables, ram: Some(ram) }
    }

    /// The pattern and the care bits of the index for a table entry.
    fn code(&self, digits: &[Option<u32>]) -> (u64, u64) {
        self.tests.iter().enumerate().fold((0, 0), |(pattern, care), (bit, &(term, test))| {
            match digits[term] {
                Some(digit) => (
                    pattern | u64::from(test.holds(&self.terms[term].1, digit)) << bit,
                    care | 1 << bit,
                ),
                None => (pattern, care),
            }
        })
    }

    fn rules(&self, rows: &[(Digits, &Decision)]) -> Vec<Rule> {
        let read = |term: usize| self.tests.iter().any(|(other, _)| *other == term);
        let mut rules: Vec<Rule> = Vec::new();
        for (digits, decision) in rows {
            let (pattern, care) = self.code(digits);
            let known = digits.iter().enumerate().filter(|(term, _)| read(*term));
            let words: Vec<String> = known
                .filter_map(|(term, digit)| Some(describe(&self.terms[term], (*digit)?)))
                .collect();
            rules.push(Rule {
                pattern,
                care,
                decision: (*decision).clone(),
                condition: words.join(", "),
            });
        }
        rules.sort_by_key(|rule| (rule.pattern, rule.care));
        rules.dedup_by(|later, kept| {
            let same = (later.pattern, later.care) == (kept.pattern, kept.care);
            if same && !kept.condition.contains(&later.condition) {
                kept.condition = format!("{} or {}", kept.condition, later.condition);
            }
            same
        });
        rules
    }

    /// The header bits that the decoder reads.
    pub fn header_bits(&self) -> u32 {
        let address = self.ram.as_ref().map_or(0, |ram| low_bits(ram.address_bits));
        self.tests.iter().fold(address, |bits, &(term, test)| {
            let field = self.terms[term].1.field;
            bits | if let Test::FieldBit(bit) = test { field.put(1 << bit) } else { field.mask() }
        })
    }

    /// The bits of the node's own address that it compares them with.
    pub fn here_bits(&self) -> u32 {
        let compared = self.tests.iter().filter(|(_, test)| !matches!(test, Test::FieldBit(_)));
        let terms = compared.map(|&(term, _)| &self.terms[term].1).filter(|term| term.relative);
        terms.fold(0, |bits, term| bits | term.field.mask())
    }

    /// The decisions of the table at `position` among the used virtual channels.
    pub fn decisions(&self, position: usize) -> impl Iterator<Item = &Decision> {
        self.tables[position].iter().map(|rule| &rule.decision)
    }

    /// Every candidate of that table, by rank and then port.
    pub fn candidates(&self, position: usize) -> Vec<Candidate> {
        let mut all: Vec<Candidate> =
            self.decisions(position).flat_map(|decision| decision.candidates.clone()).collect();
        all.sort_unstable_by_key(|candidate| (candidate.rank, candidate.port, candidate.vcs));
        all.dedup();
        all
    }

    /// Decodes `header` for each virtual channel. `passed` has the header bits to pass on, and
    /// `ports` the name of each output port.
    pub fn build<'m>(
        &self,
        m: &'m Builder,
        name: &str,
        header: Header<'m>,
        here: Header<'m>,
        passed: u32,
        ports: &[String],
    ) -> Vec<Decoded<'m>> {
        let tests = self.tests.iter().map(|&(term, test)| {
            let term = &self.terms[term].1;
            let (value, own) =
                (header.field(term.field), term.relative.then(|| here.field(term.field)));
            let reaches = |bound: usize| reaches(value, own, term.bounds[bound]);
            match test {
                Test::FieldBit(bit) => value.at(bit as usize),
                Test::Reaches(bound) => reaches(bound),
                // A bit of the range's number changes at every multiple of its weight.
                Test::RangeBit(bit) => (0..term.bounds.len())
                    .skip((1 << bit) - 1)
                    .step_by(1 << bit)
                    .map(reaches)
                    .fold(m.bit(false), |sum, bit| sum ^ bit),
            }
        });
        let index = m.concat(tests).named(&format!("{name}_view"));
        let entries = self.ram.as_ref().map(|ram| ram.read(m, name, header.packed));
        let decode = |(position, rules): (usize, &Vec<Rule>)| {
            let index = entries.as_ref().map_or(index, |entries| entries[position]);
            let table = |what: &str, width: usize, value: &dyn Fn(&Decision) -> u64| {
                let rows = rules.iter().map(|rule| {
                    let targets: Vec<&str> = rule
                        .decision
                        .candidates
                        .iter()
                        .map(|c| ports[usize::from(c.port)].as_str())
                        .collect();
                    let comment = format!("{}: {}", rule.condition, targets.join(" or "));
                    Row {
                        pattern: rule.pattern,
                        care: rule.care,
                        value: value(&rule.decision),
                        comment,
                    }
                });
                index.look_up(rows.collect(), width as u32).named(&format!("{name}_{what}"))
            };
            let candidates = self.candidates(position);
            let wants = candidates.chunks(64).map(|chunk| {
                let offered = |decision: &Decision| {
                    chunk
                        .iter()
                        .enumerate()
                        .map(|(bit, c)| u64::from(decision.candidates.contains(c)) << bit)
                        .sum()
                };
                table("route", chunk.len(), &offered)
            });
            let width = passed.count_ones() as usize;
            let clear = table("clear", width, &|decision| pack(decision.rewrite.clear, passed));
            let set = table("set", width, &|decision| pack(decision.rewrite.set, passed));
            Decoded { wants: m.concat(wants), header: header.select(passed) & !clear | set }
        };
        self.tables.iter().enumerate().map(decode).collect()
    }
}

/// Whether the index bits `kept` suffice: any two rows that could both match become the same row.
fn tells_apart(rows: &[((u64, u64), &Decision)], kept: u64) -> bool {
    rows.iter().enumerate().all(|(index, &((pattern, care), decision))| {
        rows[..index].iter().all(|&((other_pattern, other_care), other)| {
            let overlap = (pattern ^ other_pattern) & care & other_care & kept == 0;
            !overlap || ((care ^ other_care) & kept == 0 && decision == other)
        })
    })
}

/// Whether `value`, less the node's `own` if there is one, is at least `bound`.
fn reaches<'m>(value: Signal<'m>, own: Option<Signal<'m>>, bound: i32) -> Signal<'m> {
    let Some(own) = own else { return value.at_least(bound.max(0) as u64) };
    match bound {
        0 => !value.less_than(own),
        1 => own.less_than(value),
        _ => {
            // The node's address is a constant, so synthesis folds these sums.
            let width = value.width().max(bits_for(bound.unsigned_abs() + 1)) + 1;
            let (value, own) = (value.resize(width), own.resize(width));
            let distance = own.like(bound.unsigned_abs().into());
            if bound > 0 {
                !value.less_than(own + distance)
            } else {
                own.less_than(distance) | !value.less_than(own - distance)
            }
        }
    }
}

fn describe((name, term): &(String, Term), digit: u32) -> String {
    let (range, low) = ((digit >> term.low_bits) as usize, digit & low_bits(term.low_bits));
    let (from, to) = (
        range.checked_sub(1).map(|below| term.bounds[below]),
        term.bounds.get(range).map(|end| end - 1),
    );
    let place = |offset: i32| match (term.relative, offset) {
        (true, 0) => "here".to_owned(),
        (true, _) => format!("here{offset:+}"),
        (false, _) => offset.to_string(),
    };
    let low = match term.low_bits {
        0 => String::new(),
        _ if term.bounds.is_empty() => return format!("{name} = {low}"),
        _ => format!(" with low bits {low}"),
    };
    match (from, to) {
        (Some(from), Some(to)) if from == to => format!("{name} = {}{low}", place(from)),
        (Some(from), Some(to)) => format!("{name} from {} to {}{low}", place(from), place(to)),
        (Some(from), None) => format!("{name} > {}{low}", place(from - 1)),
        (None, Some(to)) => format!("{name} < {}{low}", place(to + 1)),
        (None, None) => format!("any {name}"),
    }
}
