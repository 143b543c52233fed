//! A model while it is read. Both readers fill one, so both formats obey the same rules and limits.
//!
//! Parts may come in any order; whether every name is declared is settled at the end.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::machine::{Edge, into_rows};
use super::{MAX_NAME_BYTES, MAX_STATES, MAX_SYMBOLS, MAX_TRANSITIONS, Machine, ModelError, Output, Place};

/// The states or the symbols, numbered as they first appear.
pub(super) struct Names {
    /// Short names lie in the table itself, since look-ups that miss the cache are most of a large model's cost.
    known: HashMap<SmallVec<[u8; 16]>, Known>,
    /// Each number's first use.
    places: Vec<Place>,
    what: &'static str,
    limit: usize,
}

struct Known {
    id: u32,
    declared: bool,
}

impl Names {
    fn new(what: &'static str, limit: usize) -> Self {
        Self { known: HashMap::default(), places: Vec::new(), what, limit }
    }

    /// The number of a name that must be declared somewhere.
    #[inline]
    pub fn refer(&mut self, name: &str, place: Place) -> Result<u32, ModelError> {
        match self.known.get(name.as_bytes()) {
            Some(known) => Ok(known.id),
            None => self.add(name, place, false),
        }
    }

    /// Declares a name. Returns its number, and whether this is its first declaration.
    #[inline]
    pub fn declare(&mut self, name: &str, place: Place) -> Result<(u32, bool), ModelError> {
        match self.known.get_mut(name.as_bytes()) {
            Some(known) => Ok((known.id, !std::mem::replace(&mut known.declared, true))),
            None => Ok((self.add(name, place, true)?, true)),
        }
    }

    fn add(&mut self, name: &str, place: Place, declared: bool) -> Result<u32, ModelError> {
        if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            return Err(ModelError::NameLength { place });
        }
        if self.known.len() == self.limit {
            return Err(ModelError::TooLarge { what: self.what, limit: self.limit as u64 });
        }
        let id = self.known.len() as u32;
        self.known.insert(name.as_bytes().into(), Known { id, declared });
        self.places.push(place);
        Ok(id)
    }

    /// The names in sorted order, and each number's position among them; or the first undeclared name.
    fn sorted(self) -> Result<(Vec<String>, Vec<u32>), (Place, String)> {
        let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
        let undeclared = self.known.iter().filter(|(_, known)| !known.declared);
        if let Some((name, known)) = undeclared.min_by_key(|(_, known)| known.id) {
            return Err((self.places[known.id as usize], text(name)));
        }
        let mut positions = vec![0; self.known.len()];
        let sorted = self.known.into_iter().sorted_unstable_by(|a, b| a.0[..].cmp(&b.0[..]));
        let names = sorted.zip(0..).map(|((name, known), position)| {
            positions[known.id as usize] = position;
            text(&name)
        });
        Ok((names.collect(), positions))
    }
}

/// The distinct outputs.
#[derive(Default)]
pub(super) struct Outputs {
    values: Vec<Output>,
    /// By JSON text, however it was spelled, so that each spelling is parsed once.
    by_json: HashMap<String, u32>,
    /// Strings, by their content.
    by_string: HashMap<String, u32>,
}

impl Outputs {
    /// The number of the output that is written as `json`.
    pub fn json(&mut self, json: &str, place: Place) -> Result<u32, ModelError> {
        if let Some(&id) = self.by_json.get(json) {
            return Ok(id);
        }
        let malformed = |error| ModelError::Malformed { place, reason: format!("in the output, {error}") };
        let id = self.add(json.parse().map_err(malformed)?);
        self.by_json.insert(json.into(), id);
        Ok(id)
    }

    /// The number of the output that is the string `text`.
    pub fn string(&mut self, text: &str) -> u32 {
        if let Some(&id) = self.by_string.get(text) {
            return id;
        }
        let id = self.add(Output::string(text));
        self.by_string.insert(text.into(), id);
        id
    }

    fn add(&mut self, output: Output) -> u32 {
        *self.by_json.entry(output.as_json().into()).or_insert_with(|| {
            self.values.push(output);
            self.values.len() as u32 - 1
        })
    }
}

/// A transition as it was read; `at` is its line or its index.
struct Pending {
    from: u32,
    edge: Edge,
    at: u32,
}

pub(super) struct Draft {
    pub states: Names,
    pub symbols: Names,
    pub outputs: Outputs,
    pub initial: Option<u32>,
    transitions: Vec<Pending>,
    place_of: fn(u32) -> Place,
}

impl Draft {
    /// `place_of` says what the `at` of a transition counts.
    pub fn new(place_of: fn(u32) -> Place) -> Self {
        Self {
            states: Names::new("states", MAX_STATES),
            symbols: Names::new("input symbols", MAX_SYMBOLS),
            outputs: Outputs::default(),
            initial: None,
            transitions: Vec::new(),
            place_of,
        }
    }

    #[inline]
    pub fn push(&mut self, from: u32, edge: Edge, at: u32) -> Result<(), ModelError> {
        if self.transitions.len() == MAX_TRANSITIONS {
            return Err(ModelError::TooLarge { what: "transitions", limit: MAX_TRANSITIONS as u64 });
        }
        self.transitions.push(Pending { from, edge, at });
        Ok(())
    }

    /// Checks the whole, and sorts it, so that the order of a file's parts changes no result.
    pub fn finish(self) -> Result<Machine, ModelError> {
        let initial = self.initial.ok_or(ModelError::NoInitialState)?;
        let (states, state_at) =
            self.states.sorted().map_err(|(place, name)| ModelError::UndeclaredState { place, name })?;
        let (alphabet, symbol_at) =
            self.symbols.sorted().map_err(|(place, name)| ModelError::UndeclaredSymbol { place, name })?;
        let renumbered = self.transitions.iter().map(|Pending { from, edge, .. }| {
            let (input, to) = (symbol_at[edge.input as usize], state_at[edge.to as usize]);
            (state_at[*from as usize], Edge { input, to, ..*edge })
        });
        let (rows, edges) = into_rows(states.len(), renumbered.clone());
        let initial = state_at[initial as usize];
        let mut machine = Machine { states, alphabet, outputs: self.outputs.values, initial, rows, edges };
        for state in 0..machine.states.len() as u32 {
            let span = machine.span(state);
            let row = &mut machine.edges[span];
            row.sort_unstable_by_key(|edge| edge.input);
            if let Some(input) =
                row.windows(2).find(|pair| pair[0].input == pair[1].input).map(|pair| pair[0].input)
            {
                let (first, place) = renumbered
                    .positions(|(from, edge)| (from, edge.input) == (state, input))
                    .map(|index| (self.place_of)(self.transitions[index].at))
                    .next_tuple()
                    .expect("the row holds two of them");
                let (state, input) = (machine.state(state).into(), machine.symbol(input).into());
                return Err(ModelError::Nondeterministic { place, first, state, input });
            }
        }
        Ok(machine)
    }
}
