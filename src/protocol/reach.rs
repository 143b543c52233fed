//! Which states the initial one reaches, and by which shortest words.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::machine::{Edge, Listed};
use super::{Limit, MAX_LISTING_BYTES, Machine};

/// A breadth-first tree of a machine's states. Words are kept as links, so its size is linear.
#[derive(Clone, Debug)]
pub(super) struct Reach<'a> {
    pub machine: &'a Machine,
    /// The reachable states, nearest first.
    pub order: Vec<u32>,
    /// For each reachable state but the initial one, the state and the edge by which it is first entered.
    entered: Vec<Option<(u32, &'a Edge)>>,
}

impl<'a> Reach<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        let mut order = vec![machine.initial];
        let mut entered = vec![None; machine.states.len()];
        let mut next = 0;
        while let Some(&state) = order.get(next) {
            for edge in machine.row(state) {
                if edge.to != machine.initial && entered[edge.to as usize].is_none() {
                    entered[edge.to as usize] = Some((state, edge));
                    order.push(edge.to);
                }
            }
            next += 1;
        }
        Self { machine, order, entered }
    }

    /// Every reachable edge, with the state that it leaves.
    pub fn edges(&self) -> impl Iterator<Item = (u32, &'a Edge)> + Clone {
        self.order.iter().flat_map(|&from| self.machine.row(from).iter().map(move |edge| (from, edge)))
    }

    /// The first of the shortest words that reach `state`.
    pub fn word(&self, state: u32) -> Vec<&'a str> {
        let links = std::iter::successors(self.entered[state as usize], |link| self.entered[link.0 as usize]);
        let mut word: Vec<_> = links.map(|(_, edge)| self.machine.symbol(edge.input)).collect();
        word.reverse();
        word
    }

    /// For each state, the sum of `weight` over the edges of its word.
    pub fn path_weights(&self, weight: impl Fn(&Edge) -> u64) -> Vec<u64> {
        let mut sums = vec![0; self.entered.len()];
        for &state in &self.order {
            if let Some((from, edge)) = self.entered[state as usize] {
                sums[state as usize] = sums[from as usize] + weight(edge);
            }
        }
        sums
    }

    /// The bytes that an edge's input takes in a list: its name, two quotes and a comma.
    pub fn input_bytes(&self, edge: &Edge) -> u64 {
        self.machine.symbol(edge.input).len() as u64 + 3
    }
}

/// Whether entries of these sizes make a list that may be written.
pub(super) fn listing_limit(sizes: impl Iterator<Item = u64>) -> Option<Limit> {
    (sizes.fold(0, u64::saturating_add) > MAX_LISTING_BYTES).then_some(Limit::MaxListingBytes)
}

/// A machine's reachable states, and how to reach each.
#[derive(Clone, Debug)]
pub struct Analysis<'a> {
    reach: Reach<'a>,
    limit: Option<Limit>,
}

/// Finds the reachable states of a machine.
pub fn analyze(machine: &Machine) -> Analysis<'_> {
    let reach = Reach::new(machine);
    let limit = listing_limit(reach.path_weights(|edge| reach.input_bytes(edge)).into_iter());
    Analysis { reach, limit }
}

impl<'a> Analysis<'a> {
    /// The machine that was analysed.
    pub fn machine(&self) -> &'a Machine {
        self.reach.machine
    }

    /// The reachable states, nearest first.
    pub fn reachable(&self) -> impl ExactSizeIterator<Item = &'a str> + Clone {
        self.reach.order.iter().map(|&state| self.reach.machine.state(state))
    }

    /// The states that no word reaches.
    pub fn unreachable(&self) -> impl Iterator<Item = &'a str> + Clone {
        let Reach { machine, entered, .. } = &self.reach;
        (0..entered.len() as u32)
            .filter(|&state| state != machine.initial && entered[state as usize].is_none())
            .map(|state| machine.state(state))
    }

    /// Each reachable state with a shortest word that reaches it; nothing if there is a [`limit`](Self::limit).
    pub fn access_sequences(&self) -> impl Iterator<Item = (&'a str, Vec<&'a str>)> + Clone {
        let states = if self.limit.is_none() { &self.reach.order[..] } else { &[] };
        states.iter().map(|&state| (self.reach.machine.state(state), self.reach.word(state)))
    }

    /// How many pairs of a state and a symbol have no transition.
    pub fn missing_transitions(&self) -> u64 {
        let Machine { states, alphabet, edges, .. } = self.reach.machine;
        states.len() as u64 * alphabet.len() as u64 - edges.len() as u64
    }

    /// Why the access sequences are not listed, if they are not.
    pub fn limit(&self) -> Option<Limit> {
        self.limit
    }

    /// `complete` or `unknown`.
    pub fn result(&self) -> &'static str {
        completeness(self.limit)
    }
}

pub(super) fn completeness(limit: Option<Limit>) -> &'static str {
    if limit.is_none() { "complete" } else { "unknown" }
}

/// Opens the JSON of a list that a limit may have cut short.
pub(super) fn open_listing<S: Serializer>(
    serializer: S,
    limit: Option<Limit>,
) -> Result<S::SerializeMap, S::Error> {
    let mut fields = serializer.serialize_map(None)?;
    fields.serialize_entry("result", completeness(limit))?;
    if let Some(limit) = limit {
        fields.serialize_entry("reason", &limit)?;
    }
    Ok(fields)
}

impl Serialize for Analysis<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Access<'a> {
            state: &'a str,
            word: Vec<&'a str>,
        }
        let sequences = self.access_sequences().map(|(state, word)| Access { state, word });
        let mut fields = open_listing(serializer, self.limit)?;
        fields.serialize_entry("machine", self.reach.machine)?;
        fields.serialize_entry("reachable", &Listed(self.reachable()))?;
        fields.serialize_entry("unreachable", &Listed(self.unreachable()))?;
        fields.serialize_entry("access_sequences", &Listed(sequences))?;
        fields.serialize_entry("missing_transitions", &self.missing_transitions())?;
        fields.end()
    }
}
