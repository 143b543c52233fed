//! What an edge's label says: `"input / output"`, or `<input | input<br/>output>`.

use std::borrow::Cow;

/// The input and the output of a quoted label.
pub(super) fn split_quoted(label: &str) -> Result<(&str, &str), &'static str> {
    let (input, output) = label.split_once('/').ok_or("the label has no `/` between input and output")?;
    Ok((input.trim(), output.trim()))
}

/// The inputs of an HTML label, and the output that they share.
pub(super) fn split_html(label: &str) -> Result<(Vec<Cow<'_, str>>, Cow<'_, str>), &'static str> {
    const SHAPE: &str = "an HTML label must read <input | input<br/>output>, with no other tag";
    let (inputs, rest) = label.split_once('<').ok_or(SHAPE)?;
    let (tag, output) = rest.split_once('>').ok_or(SHAPE)?;
    let element = tag.split(|c: char| c == '/' || c.is_whitespace()).next().unwrap_or_default();
    if !element.eq_ignore_ascii_case("br") || output.contains('<') {
        return Err(SHAPE);
    }
    Ok((inputs.split('|').map(html_text).collect::<Result<_, _>>()?, html_text(output)?))
}

fn html_text(html: &str) -> Result<Cow<'_, str>, &'static str> {
    quick_xml::escape::unescape(html.trim())
        .map_err(|_| "the HTML label has an `&` that starts no XML entity; write it as `&amp;`")
}
