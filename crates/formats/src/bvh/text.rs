//! A cursor over the words, numbers and lines of a BVH file.

use crate::error::{Fallible, excerpt};

#[derive(Clone, Copy)]
pub struct Text<'a> {
    all: &'a [u8],
    pub rest: &'a [u8],
}

#[inline]
fn is_blank(byte: u8) -> bool {
    // DOS programs end a file with 0x1a, and some recorders pad it with zeros.
    matches!(byte, b' ' | b'\t' | 0x0b | 0x0c | 0x1a | 0)
}

#[inline]
fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

#[inline]
fn is_space(byte: u8) -> bool {
    is_blank(byte) || is_line_end(byte)
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { all: bytes, rest: bytes }
    }

    /// A message that starts with the cursor's line. Lines are counted only when one is needed.
    pub fn fault(&self, message: impl std::fmt::Display) -> String {
        let passed = &self.all[..self.all.len() - self.rest.len()];
        let count = |end: u8| passed.iter().filter(|&&byte| byte == end).count();
        let ends = if passed.contains(&b'\n') { count(b'\n') } else { count(b'\r') };
        format!("line {}: {message}", ends + 1)
    }

    #[inline]
    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(self.rest.iter().position(|&b| !test(b)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Moves to the next word, and says whether there is one.
    #[inline]
    pub fn advance(&mut self) -> bool {
        self.take_while(is_space);
        !self.rest.is_empty()
    }

    /// Whether this line has another word.
    pub fn line_goes_on(&mut self) -> bool {
        self.take_while(is_blank);
        self.rest.first().is_some_and(|&byte| !is_line_end(byte))
    }

    /// The next word; a brace or a colon is a word of its own.
    pub fn word(&mut self) -> &'a [u8] {
        self.advance();
        let word = self.take_while(|byte| !is_space(byte) && !b"{}:".contains(&byte));
        if word.is_empty() { self.rest.split_off(..1).unwrap_or_default() } else { word }
    }

    /// Moves past the next word if it is `wanted`, in any letter case.
    pub fn accept(&mut self, wanted: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.word().eq_ignore_ascii_case(wanted.as_bytes());
        if found {
            *self = ahead;
        }
        found
    }

    pub fn expect(&mut self, wanted: &str) -> Fallible<()> {
        if self.accept(wanted) { Ok(()) } else { Err(self.unexpected(&format!("`{wanted}`"))) }
    }

    pub fn unexpected(&mut self, wanted: &str) -> String {
        if !self.advance() {
            return self.fault(format!("the file ends where {wanted} should be; it is truncated"));
        }
        let found = excerpt(&String::from_utf8_lossy(self.take_while(|byte| !is_space(byte))));
        let end = if { *self }.advance() { "" } else { ", and there the file ends; it may be truncated" };
        self.fault(format!("expected {wanted}, found `{found}`{end}"))
    }

    /// The rest of the line, up to a brace: names may hold spaces, colons and dots.
    pub fn name(&mut self) -> String {
        let name = self.take_while(|byte| !is_line_end(byte) && byte != b'{');
        String::from_utf8_lossy(name).trim().to_owned()
    }

    /// A finite number, which the cursor is at.
    #[inline]
    fn finite_here(&mut self) -> Option<f64> {
        match fast_float2::parse_partial::<f64, _>(self.rest) {
            Ok((value, length))
                if value.abs() < 1e30 && self.rest.get(length).is_none_or(|&b| is_space(b) || b == b'}') =>
            {
                self.rest = &self.rest[length..];
                Some(value)
            }
            _ => None,
        }
    }

    /// The number that the cursor is at, or NaN for the ways in which programs print a value that they lost.
    #[inline]
    pub fn key_here(&mut self) -> Fallible<f64> {
        self.finite_here().or_else(|| self.lost_value()).ok_or_else(|| self.bad_number())
    }

    #[cold]
    fn lost_value(&mut self) -> Option<f64> {
        let mut after = *self;
        let word = String::from_utf8_lossy(after.take_while(|byte| !is_space(byte))).to_lowercase();
        ["nan", "inf", "#ind"].iter().any(|mark| word.contains(mark)).then(|| {
            *self = after;
            f64::NAN
        })
    }

    pub fn number(&mut self) -> Fallible<f64> {
        self.advance();
        self.finite_here().ok_or_else(|| self.bad_number())
    }

    #[cold]
    fn bad_number(&mut self) -> String {
        let word = String::from_utf8_lossy({ *self }.take_while(|byte| !is_space(byte))).to_lowercase();
        let advice = if word.contains(',') {
            "; BVH needs a decimal point, not a comma, and spaces between numbers"
        } else if word.parse::<f64>().is_ok() || ["#", "nan"].iter().any(|mark| word.contains(mark)) {
            "; the exporter wrote NaN or an infinite value, so fix that key and export again"
        } else {
            ""
        };
        self.unexpected("a number") + advice
    }
}
