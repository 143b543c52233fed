//! `protocol request`: Moon ProtocolDiff's output and exit codes. Even a refusal is JSON on standard output.

use serde::Serialize;
use serde_json::json;
use testledger::protocol::Request;
use testledger::render::json;

use super::source::Source;
use crate::cli::{Context, Exit, Failure};

const REFUTED: Exit = Exit(2);
const INVALID: Exit = Exit(64);

/// That tool's clients read the `result` as `verdict`.
#[derive(Serialize)]
struct Answer<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'a str>,
    #[serde(flatten)]
    response: T,
}

pub(super) fn run(file: &Source, context: &Context) -> Result<Exit, Failure> {
    let output = context.output(&[])?;
    let read = file.read(context).map_err(|failure| json!(failure)["message"].take());
    match read.and_then(|bytes| Request::parse(&bytes).map_err(|error| error.to_string().into())) {
        Ok(request) => {
            let response = request.execute();
            output
                .write(|out| json::write(out, &Answer { verdict: response.result(), response: &response }))?;
            Ok(super::exit(response.status(), REFUTED))
        }
        Err(reason) => {
            let result = "invalid_input";
            let response = json!({ "result": result, "reason": reason });
            output.write(|out| json::write(out, &Answer { verdict: Some(result), response }))?;
            Ok(INVALID)
        }
    }
}
