//! Ids that follow from content: SHA-256 digests and Git object ids.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest as _, Sha256};

use super::{Invalid, json_string};

/// SHA-256 of a file's stored bytes, written as 64 lowercase hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    /// Hashes `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Sha256::new_with_prefix(bytes).into()
    }

    /// The first eight digits, for people.
    pub fn short(&self) -> String {
        faster_hex::hex_string(&self.0[..4])
    }
}

impl From<Sha256> for Digest {
    fn from(hasher: Sha256) -> Self {
        Self(hasher.finalize().into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(faster_hex::hex_encode(&self.0, &mut [0; 64]).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut bytes = [0; 32];
        if text.len() == 64 && faster_hex::hex_decode(text.as_bytes(), &mut bytes).is_ok() {
            return Ok(Self(bytes));
        }
        Err(Invalid(format!("{text:?} is not a SHA-256 digest of 64 hex digits")))
    }
}

json_string!(Digest, "^[0-9a-f]{64}$");

macro_rules! hex_id {
    ($(#[$doc:meta])* $type:ident, $lengths:pat, $what:literal, $pattern:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(Box<str>);

        impl $type {
            /// All of its digits.
            pub fn as_str(&self) -> &str {
                &self.0
            }

            /// The first eight digits, for people.
            pub fn short(&self) -> &str {
                &self.0[..8]
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl FromStr for $type {
            type Err = Invalid;

            fn from_str(text: &str) -> Result<Self, Invalid> {
                let hex = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
                if hex && matches!(text.len(), $lengths) {
                    return Ok(Self(text.into()));
                }
                Err(Invalid(format!("{text:?} is not {}", $what)))
            }
        }

        json_string!($type, $pattern);
    };
}

hex_id!(
    /// The code that was tested: a Git tree id, without the store and the excluded paths.
    SourceId, 40 | 64, "a source id", "^([0-9a-f]{40}|[0-9a-f]{64})$"
);
hex_id!(
    /// A Git commit.
    CommitId, 40 | 64, "a commit id", "^([0-9a-f]{40}|[0-9a-f]{64})$"
);
hex_id!(
    /// A folder under `runs/`: the first 16 digits of the digest of its binding or expectation.
    RecordingId, 16, "a recording id", "^[0-9a-f]{16}$"
);

impl From<Digest> for RecordingId {
    fn from(digest: Digest) -> Self {
        Self(faster_hex::hex_string(&digest.0[..8]).into())
    }
}

impl From<Digest> for SourceId {
    fn from(digest: Digest) -> Self {
        Self(digest.to_string().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_is_what_sha256sum_prints() {
        let text = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(Digest::of(b"abc").to_string(), text);
        assert_eq!(text.parse(), Ok(Digest::of(b"abc")));
        assert!(text[1..].parse::<Digest>().is_err());
    }

    #[test]
    fn an_id_cannot_name_a_path() {
        assert!("../../../../../../../../../../../../../a".parse::<SourceId>().is_err());
    }
}
