//! A test's identity within an environment, cheap enough to hold by the million.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A test's class name and name, exactly as the report gave them.
///
/// Ids sort by class name, then name, byte by byte. The ids of one report or plan share one
/// allocation, so a clone copies no text.
#[derive(Clone)]
pub struct TestId {
    text: Arc<String>,
    span: NameSpan,
}

/// Where a class name and a name stand in a shared text.
#[derive(Clone, Copy, Debug, Default)]
pub struct NameSpan {
    classname: (u32, u32),
    name: (u32, u32),
}

impl NameSpan {
    /// # Panics
    /// If a range ends past 4 GiB, which [`MAX_FILE_BYTES`](super::MAX_FILE_BYTES) rules out.
    pub(crate) fn new(classname: Range<usize>, name: Range<usize>) -> Self {
        let narrow = |at| u32::try_from(at).expect("files are limited to far below 4 GiB");
        Self {
            classname: (narrow(classname.start), narrow(classname.end)),
            name: (narrow(name.start), narrow(name.end)),
        }
    }
}

#[inline]
fn range((start, end): (u32, u32)) -> Range<usize> {
    start as usize..end as usize
}

/// Collects many names in one allocation. A class name that repeats the last one is kept once.
#[derive(Debug, Default)]
pub struct NameArena {
    text: String,
    last_classname: Range<usize>,
}

impl NameArena {
    /// With room for this much text.
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ..Self::default() }
    }

    /// Adds a name.
    pub fn push(&mut self, classname: &str, name: &str) -> NameSpan {
        if self.text[self.last_classname.clone()] != *classname {
            self.last_classname = self.append(classname);
        }
        let name = self.append(name);
        NameSpan::new(self.last_classname.clone(), name)
    }

    /// The class name and the name that were pushed as `span`.
    pub fn get(&self, span: NameSpan) -> (&str, &str) {
        (&self.text[range(span.classname)], &self.text[range(span.name)])
    }

    /// Ends the collection, and returns the function that turns its spans into ids.
    pub fn finish(self) -> impl Fn(NameSpan) -> TestId {
        let text = Arc::new(self.text);
        move |span| TestId { text: Arc::clone(&text), span }
    }

    fn append(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.push_str(text);
        start..self.text.len()
    }
}

impl TestId {
    /// An id with text of its own.
    pub fn new(classname: &str, name: &str) -> Self {
        let mut arena = NameArena::default();
        let span = arena.push(classname, name);
        arena.finish()(span)
    }

    /// The class, module or file that groups the test. It may be empty.
    #[inline]
    pub fn classname(&self) -> &str {
        &self.text[range(self.span.classname)]
    }

    /// The test's own name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.text[range(self.span.name)]
    }

    #[inline]
    fn key(&self) -> (&[u8], &[u8]) {
        let text = self.text.as_bytes();
        (&text[range(self.span.classname)], &text[range(self.span.name)])
    }

    /// Whether both have one class name. Neighbours in a report are answered without reading it.
    #[inline]
    pub(crate) fn same_class(&self, other: &Self) -> bool {
        (Arc::ptr_eq(&self.text, &other.text) && self.span.classname == other.span.classname)
            || self.key().0 == other.key().0
    }

    /// A copy that does not keep the text of its neighbours alive.
    pub(crate) fn detached(&self) -> Self {
        Self::new(self.classname(), self.name())
    }
}

impl PartialEq for TestId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for TestId {}

impl PartialOrd for TestId {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for TestId {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for TestId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// `classname::name`, or the name alone if there is no class name.
impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.classname() {
            "" => f.write_str(self.name()),
            classname => write!(f, "{classname}::{}", self.name()),
        }
    }
}

impl fmt::Debug for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}::{:?}", self.classname(), self.name())
    }
}

impl Serialize for TestId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("TestId", 2)?;
        fields.serialize_field("classname", self.classname())?;
        fields.serialize_field("name", self.name())?;
        fields.end()
    }
}

/// A test, by its exact names.
#[derive(Deserialize, schemars::JsonSchema)]
struct Names {
    classname: String,
    name: String,
}

impl<'de> Deserialize<'de> for TestId {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Names::deserialize(from).map(|names| Self::new(&names.classname, &names.name))
    }
}

impl schemars::JsonSchema for TestId {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "TestId".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Names::json_schema(generator)
    }
}
