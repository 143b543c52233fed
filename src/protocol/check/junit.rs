//! A check as JUnit XML, under the names that [`Suite::plan`](crate::protocol::Suite::plan) demands.

use std::io;

use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Check, CheckedTest, Fault};
use crate::protocol::Name;
use crate::render::words::visible;

impl Check<'_> {
    /// The report, with one suite whose tests have this class name.
    pub fn to_junit(&self, classname: &str) -> Vec<u8> {
        let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
        self.write_suite(&mut xml, &visible(classname)).expect("a vector takes any bytes");
        let mut bytes = xml.into_inner();
        bytes.push(b'\n');
        bytes
    }

    fn write_suite(&self, xml: &mut Writer<Vec<u8>>, classname: &str) -> io::Result<()> {
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuite")
            .with_attribute(("name", classname))
            .with_attribute(("tests", self.tests.len().to_string().as_str()))
            .with_attribute(("failures", self.failed().to_string().as_str()))
            .with_attribute(("errors", self.errored().to_string().as_str()))
            .write_inner_content(|xml| {
                self.tests.iter().try_for_each(|test| write_case(xml, classname, test))
            })
            .map(drop)
    }
}

fn write_case(xml: &mut Writer<Vec<u8>>, classname: &str, test: &CheckedTest<'_>) -> io::Result<()> {
    let case = xml
        .create_element("testcase")
        .with_attribute(("classname", classname))
        .with_attribute(("name", test.name.as_str()))
        .with_attribute(("time", format!("{:.3}", test.time.as_secs_f64()).as_str()));
    let Some(fault) = &test.fault else { return case.write_empty().map(drop) };
    case.write_inner_content(|xml| {
        let word = test.word.iter().map(|input| Name(input)).join(" ");
        xml.create_element(if matches!(fault, Fault::Failure(_)) { "failure" } else { "error" })
            .with_attribute(("message", fault.message()))
            .write_text_content(BytesText::new(&format!("inputs: {word}")))?;
        if !test.stderr.is_empty() {
            let lines = test.stderr.lines().map(|line| line.split('\t').map(visible).join("\t")).join("\n");
            xml.create_element("system-err").write_text_content(BytesText::new(&lines))?;
        }
        Ok(())
    })
    .map(drop)
}
