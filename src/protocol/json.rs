//! Reads a JSON model in one pass, straight into a draft: no tree of its transitions is ever built.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::draft::{Draft, Names};
use super::machine::Edge;
use super::{Machine, ModelError, Place};

const FIELDS: [&str; 4] = ["states", "initial", "alphabet", "transitions"];

pub(super) fn read(text: &str) -> Result<Machine, ModelError> {
    serde_json::from_str::<Model>(text)?.0
}

/// A model within JSON. A fault in its meaning is kept as it is, where serde would reduce it to a string.
pub(super) struct Model(pub Result<Machine, ModelError>);

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(ModelVisitor)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a transition: an object with `from`, `input`, `to` and `output`")]
struct Row<'a> {
    #[serde(borrow)]
    from: Cow<'a, str>,
    #[serde(borrow)]
    input: Cow<'a, str>,
    #[serde(borrow)]
    to: Cow<'a, str>,
    #[serde(borrow)]
    output: &'a RawValue,
}

struct ModelVisitor;

impl<'de> Visitor<'de> for ModelVisitor {
    type Value = Model;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a model: an object with `states`, `initial`, `alphabet` and `transitions`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Model, A::Error> {
        let mut draft = Draft::new(Place::Transition);
        let mut seen = [false; FIELDS.len()];
        let mut faults = Vec::new();
        let (mut wrapped, mut unknown) = (None, None);
        while let Some(key) = map.next_key::<String>()? {
            if let Some(field) = FIELDS.iter().position(|field| *field == key)
                && std::mem::replace(&mut seen[field], true)
            {
                return Err(Error::duplicate_field(FIELDS[field]));
            }
            let fault = match key.as_str() {
                "states" => each(&mut map, |at, name| declare(&mut draft.states, name, Place::State(at)))?,
                "alphabet" => {
                    each(&mut map, |at, name| declare(&mut draft.symbols, name, Place::Symbol(at)))?
                }
                "transitions" => each(&mut map, |at, row| add(&mut draft, &row, at))?,
                "initial" => {
                    let state = draft.states.refer(&map.next_value::<String>()?, Place::Initial);
                    state.map(|state| draft.initial = Some(state)).err()
                }
                "machine" if wrapped.is_none() => {
                    wrapped = Some(map.next_value::<Model>()?);
                    None
                }
                "machine" => return Err(Error::duplicate_field("machine")),
                _ => {
                    map.next_value::<IgnoredAny>()?;
                    unknown.get_or_insert(key);
                    None
                }
            };
            faults.extend(fault);
        }
        match wrapped {
            // What `minimize` and `analyze` print is a model too.
            Some(model) if !seen.contains(&true) => return Ok(model),
            Some(_) => unknown = Some("machine".into()),
            None => {}
        }
        if let Some(key) = unknown {
            return Err(Error::unknown_field(&key, &FIELDS));
        }
        if let Some(field) = seen.iter().position(|seen| !seen) {
            return Err(Error::missing_field(FIELDS[field]));
        }
        Ok(Model(faults.into_iter().next().map_or_else(|| draft.finish(), Err)))
    }
}

fn declare(names: &mut Names, name: String, place: Place) -> Result<(), ModelError> {
    let (_, first) = names.declare(&name, place)?;
    if first { Ok(()) } else { Err(ModelError::DeclaredTwice { place, name }) }
}

fn add(draft: &mut Draft, row: &Row<'_>, at: u32) -> Result<(), ModelError> {
    let place = Place::Transition(at);
    let from = draft.states.refer(&row.from, place)?;
    let input = draft.symbols.refer(&row.input, place)?;
    let to = draft.states.refer(&row.to, place)?;
    let output = draft.outputs.json(row.output.get(), place)?;
    draft.push(from, Edge { input, output, to }, at)
}

/// Hands each element of the map's next value to `take`, until the first fault, which it returns.
fn each<'de, A: MapAccess<'de>, T: Deserialize<'de>>(
    map: &mut A,
    take: impl FnMut(u32, T) -> Result<(), ModelError>,
) -> Result<Option<ModelError>, A::Error> {
    map.next_value_seed(Each(take, PhantomData))
}

struct Each<F, T>(F, PhantomData<T>);

impl<'de, T: Deserialize<'de>, F: FnMut(u32, T) -> Result<(), ModelError>> DeserializeSeed<'de>
    for Each<F, T>
{
    type Value = Option<ModelError>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(u32, T) -> Result<(), ModelError>> Visitor<'de> for Each<F, T> {
    type Value = Option<ModelError>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut index = 0;
        while let Some(item) = items.next_element()? {
            if let Err(fault) = (self.0)(index, item) {
                return IgnoredAny.visit_seq(items).map(|_| Some(fault));
            }
            index += 1;
        }
        Ok(None)
    }
}
