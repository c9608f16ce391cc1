//! Turns errors and panics into codes, and keeps their text without allocating.

use std::cell::RefCell;
use std::ffi::c_char;
use std::fmt::Display;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rigcast_retarget::Error;

const MAX_TEXT: usize = 512;

/// How a call went. `rigcast_last_error` has the cause in words.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RigcastStatus {
    Ok = 0,
    /// A pointer is null, or an index is out of range.
    BadArgument = 1,
    /// The set-up file was written by a later release.
    NewerFormat = 2,
    /// The bytes are no set-up file, or a damaged one.
    Damaged = 3,
    UnknownProfile = 4,
    /// A pose does not have one entry for each joint.
    JointCount = 5,
    /// A pose, time or ground is not finite, or is out of range.
    BadNumber = 6,
    /// The control tracks are of another retargeter or profile, or lack the frame.
    WrongControls = 7,
    /// A fault in rigcast. Reset the instance, or free it.
    Internal = 8,
}

pub(crate) enum Failure {
    Argument(&'static str),
    Runtime(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Runtime(error)
    }
}

/// For `Option::ok_or`.
pub(crate) const NULL: Failure = Failure::Argument("a pointer is null");

thread_local! {
    static LAST_ERROR: RefCell<[u8; MAX_TEXT]> = const { RefCell::new([0; MAX_TEXT]) };
}

fn fail(status: RigcastStatus, text: impl Display) -> RigcastStatus {
    LAST_ERROR.with_borrow_mut(|buffer| {
        buffer.fill(0);
        // A longer text is cut short, at the end of a character.
        _ = write!(&mut buffer[..MAX_TEXT - 1], "{text}");
        let whole = std::str::from_utf8(buffer).map_or_else(|error| error.valid_up_to(), |_| MAX_TEXT);
        buffer[whole..].fill(0);
    });
    status
}

pub(crate) fn guarded(call: impl FnOnce() -> Result<(), Failure>) -> RigcastStatus {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => RigcastStatus::Ok,
        Ok(Err(Failure::Argument(text))) => fail(RigcastStatus::BadArgument, text),
        Ok(Err(Failure::Runtime(error))) => {
            let status = match error {
                Error::NewerFormat { .. } => RigcastStatus::NewerFormat,
                Error::Damaged(_) => RigcastStatus::Damaged,
                Error::UnknownProfile(_) => RigcastStatus::UnknownProfile,
                Error::JointCount { .. } => RigcastStatus::JointCount,
                Error::BadNumber => RigcastStatus::BadNumber,
                Error::WrongControls => RigcastStatus::WrongControls,
                _ => RigcastStatus::Internal,
            };
            fail(status, error)
        }
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            fail(RigcastStatus::Internal, format_args!("rigcast failed: {}", cause.unwrap_or("no cause was given")))
        }
    }
}

/// Why this thread's last call that failed did so, in UTF-8. It holds until the next failure, and is never null.
#[unsafe(no_mangle)]
pub extern "C" fn rigcast_last_error() -> *const c_char {
    LAST_ERROR.with(|buffer| buffer.as_ptr().cast_const().cast())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_with_its_text_cut_to_fit() {
        assert_eq!(guarded(|| panic!("{}", "é".repeat(MAX_TEXT))), RigcastStatus::Internal);
        // SAFETY: The buffer always ends in a zero.
        let text = unsafe { std::ffi::CStr::from_ptr(rigcast_last_error()) }.to_str().unwrap();
        assert!(text.starts_with("rigcast failed: éé"));
    }
}
