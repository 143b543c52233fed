//! A transition's output: any JSON value, held in a form in which equal values are equal text.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::value::RawValue;

use super::MAX_OUTPUT_DEPTH;
use super::text::quote;

/// A number is written with an exponent only if it would otherwise need more zeros than this.
const MAX_PADDING: i128 = 40;

/// A JSON value, compared structurally.
///
/// The order of keys, white space and the spelling of strings and numbers make no difference. Numbers are exact
/// decimals of any size: `1`, `1.0` and `10e-1` are equal, `9007199254740993` and `9007199254740992` are not.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Output(Box<RawValue>);

impl Output {
    /// The output that is this string.
    pub fn string(text: &str) -> Self {
        Self(RawValue::from_string(quote(text)).expect("a quoted string is JSON"))
    }

    /// Its one written form: compact, with sorted keys, and without control characters.
    pub fn as_json(&self) -> &str {
        self.0.get()
    }
}

impl FromStr for Output {
    type Err = serde_json::Error;

    fn from_str(json: &str) -> Result<Self, Self::Err> {
        let mut text = String::with_capacity(json.len());
        write_value(serde_json::from_str(json)?, 0, &mut text)?;
        RawValue::from_string(text).map(Self)
    }
}

impl PartialEq for Output {
    fn eq(&self, other: &Self) -> bool {
        self.as_json() == other.as_json()
    }
}

impl Eq for Output {}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_json())
    }
}

/// Walks raw text, because `serde_json::Value` rounds long numbers and hides a repeated key.
fn write_value(value: &RawValue, depth: usize, to: &mut String) -> serde_json::Result<()> {
    let json = value.get();
    match json.as_bytes()[0] {
        b'[' | b'{' if depth == MAX_OUTPUT_DEPTH => {
            return Err(Error::custom(format!("it nests deeper than {MAX_OUTPUT_DEPTH} levels")));
        }
        b'[' => {
            to.push('[');
            for (index, item) in serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter().enumerate() {
                to.push_str(if index == 0 { "" } else { "," });
                write_value(item, depth + 1, to)?;
            }
            to.push(']');
        }
        b'{' => {
            let mut members = serde_json::Deserializer::from_str(json).deserialize_map(Members)?;
            members.sort_by(|a, b| a.0.cmp(&b.0));
            if let Some((member, _)) = members.iter().tuple_windows().find(|(a, b)| a.0 == b.0) {
                return Err(Error::custom(format!("it has the key {} twice", quote(&member.0))));
            }
            to.push('{');
            for (index, (key, item)) in members.into_iter().enumerate() {
                to.extend([if index == 0 { "" } else { "," }, &quote(&key), ":"]);
                write_value(item, depth + 1, to)?;
            }
            to.push('}');
        }
        b'"' => to.push_str(&quote(&serde_json::from_str::<String>(json)?)),
        b't' | b'f' | b'n' => to.push_str(json),
        _ => write_number(json, to)?,
    }
    Ok(())
}

fn write_number(json: &str, to: &mut String) -> serde_json::Result<()> {
    let (sign, unsigned) = json.split_at(usize::from(json.starts_with('-')));
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = [whole, fraction].concat();
    let digits = padded.trim_matches('0');
    if digits.is_empty() {
        to.push('0');
        return Ok(());
    }
    let exponent: i64 = exponent.parse().map_err(|_| Error::custom("a number's exponent is out of range"))?;
    let trailing_zeros = padded.len() - padded.trim_end_matches('0').len();
    // The value is `digits` times ten to the `power`, and `point` digits stand before its decimal point.
    let power = i128::from(exponent) - fraction.len() as i128 + trailing_zeros as i128;
    let point = digits.len() as i128 + power;
    let zeros = |count: i128| "0".repeat(count as usize);
    if (0..=MAX_PADDING).contains(&power) {
        to.extend([sign, digits, &zeros(power)]);
    } else if power < 0 && point > 0 {
        let (whole, fraction) = digits.split_at(point as usize);
        to.extend([sign, whole, ".", fraction]);
    } else if (-MAX_PADDING..=0).contains(&point) {
        to.extend([sign, "0.", &zeros(-point), digits]);
    } else {
        to.extend([sign, digits, "e", &power.to_string()]);
    }
    Ok(())
}

/// Collects an object's members, repeats included.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(json: &str) -> String {
        json.parse::<Output>().map_or_else(|error| format!("error: {error}"), |output| output.to_string())
    }

    #[test]
    fn equal_values_have_one_form() {
        for (spellings, form) in [
            (&["1", "1.0", "10e-1", "0.001E+3", " 1 "][..], "1"),
            (&["0", "-0", "0.000", "0e99999999999999999999"], "0"),
            (&["-12.50", "-1250e-2"], "-12.5"),
            (&["0.025", "25e-3"], "0.025"),
            (&["1200", "1.2e3"], "1200"),
            (&["1e400", "10E399"], "1e400"),
            (&["1.5e-400"], "15e-401"),
            (&["123456789012345678901234567890.0"], "123456789012345678901234567890"),
            (&[r#""\u00e9\/""#, "\"é/\""], "\"é/\""),
            (&["\"\u{9b}\u{202e}\"", r#""\u009B\u202E""#], r#""\u009b\u202e""#),
            (&[r#"{ "b": [1.0, null], "\u0061": {} }"#], r#"{"a":{},"b":[1,null]}"#),
        ] {
            for spelling in spellings {
                assert_eq!(written(spelling), form, "{spelling}");
            }
        }
    }

    #[test]
    fn values_that_a_float_would_confuse_stay_apart() {
        let values =
            ["9007199254740992", "9007199254740993", "0.1", "0.10000000000000000001", "\"0.1\"", "-0.1"];
        assert_eq!(values.map(written), values);
    }

    #[test]
    fn ambiguous_and_bottomless_values_are_refused() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert_eq!(written(r#"{"a":1,"a":1}"#), r#"error: it has the key "a" twice"#);
        assert_eq!(written(&nested(MAX_OUTPUT_DEPTH)), nested(MAX_OUTPUT_DEPTH));
        assert_eq!(written(&nested(100_000)), "error: it nests deeper than 64 levels");
    }
}
