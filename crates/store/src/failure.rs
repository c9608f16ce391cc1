//! Turns a failed request into a short message that is safe to show.

use std::error::Error as _;

use object_store::Error;
use rigcast_build::StoreError;

/// S3 answers 404 for a missing bucket too, which must not pass for an empty cache.
pub fn is_absence(error: &Error) -> bool {
    matches!(error, Error::NotFound { .. }) && code_in(&error.to_string()) != Some("NoSuchBucket")
}

pub fn explain(error: Error) -> StoreError {
    let text = error.to_string();
    if let Some(refusal) = refusal_in(&text) {
        return refusal;
    }
    let cause = std::iter::successors(error.source(), |&error| error.source()).last();
    let is_local = matches!(error, Error::Generic { store: "LocalFileSystem", .. });
    StoreError { is_refusal: is_local, ..StoreError::new(cause.map_or(text, ToString::to_string)) }
}

/// Takes the status and the code alone: the rest of an answer may repeat the request, session token and all.
fn refusal_in(text: &str) -> Option<StoreError> {
    const KEYS: &str = "check RIGCAST_S3_ACCESS_KEY_ID, RIGCAST_S3_SECRET_ACCESS_KEY and RIGCAST_S3_SESSION_TOKEN";
    const PLACE: &str = "check RIGCAST_S3_ENDPOINT and RIGCAST_S3_REGION";
    if text.contains("Received redirect without LOCATION") {
        return Some(StoreError::new("it says that the bucket is elsewhere").with_help(PLACE));
    }
    let status: u16 = text.split_once("non-2xx status code: ")?.1.get(..3)?.parse().ok()?;
    let help = match (status, code_in(text)) {
        (_, Some("NoSuchBucket")) => Some("make the bucket, or fix its name"),
        (_, Some("RequestTimeTooSkewed")) => Some("set this machine's clock"),
        (_, Some("InvalidAccessKeyId" | "SignatureDoesNotMatch" | "ExpiredToken" | "InvalidToken")) => Some(KEYS),
        (401 | 403, _) => Some("check the keys: they need s3:ListBucket, s3:GetObject and, to write, s3:PutObject"),
        (300..500, _) => Some(PLACE),
        _ => None,
    };
    let code = code_in(text).map(|code| format!(" ({code})")).unwrap_or_default();
    let is_refusal = matches!(status, 401 | 403);
    Some(StoreError { message: format!("it answered with status {status}{code}"), help, is_refusal })
}

fn code_in(text: &str) -> Option<&str> {
    let code = text.split_once("<Code>")?.1.split_once("</Code>")?.0;
    (code.len() < 50 && code.chars().all(|letter| letter.is_ascii_alphanumeric())).then_some(code)
}
