//! Detects a file whose copy was cut off. Windows and many sync tools reserve the whole size first, so the part that
//! never came reads as zeros.

use memchr::memmem;

use crate::error::Fallible;
use crate::fbx::FOOTER_END;

pub const ADVICE: &str = "it was only partly copied, so export or copy it again";

/// More than the null records and the padding that can end a whole FBX file whose writer left the footer out.
const MAX_FBX_ZEROS: usize = 256;
/// A copy stops between two blocks, so a file that is shorter than one is all there or not at all.
const SMALLEST_BLOCK: usize = 512;

/// Where the zeros at the end begin.
pub fn end_of_data(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)
}

/// An FBX reader takes zeros for the record that ends the file, and would give what came before as all there is.
pub fn check_fbx(bytes: &[u8]) -> Fallible<()> {
    let data = &bytes[..end_of_data(bytes)];
    let zeros = bytes.len() - data.len();
    if zeros > MAX_FBX_ZEROS && !data.ends_with(&FOOTER_END) {
        return Err(format!("its last {zeros} bytes are zeros; {ADVICE}"));
    }
    Ok(())
}

/// Whether an image lacks the end that its format gives it.
pub fn is_cut_image(bytes: &[u8]) -> bool {
    match bytes {
        _ if end_of_data(bytes) == 0 => true,
        _ if bytes.len() < SMALLEST_BLOCK => false,
        [0x89, b'P', b'N', b'G', ..] => memmem::rfind(bytes, b"IEND").is_none(),
        [0xff, 0xd8, 0xff, ..] => memmem::rfind(after_jpeg_headers(bytes), b"\xff\xd9").is_none(),
        [b'R', b'I', b'F', b'F', a, b, c, d, ..] => bytes.len() < u32::from_le_bytes([*a, *b, *c, *d]) as usize + 8,
        _ => false,
    }
}

/// The headers may hold a thumbnail, which has an end marker of its own.
fn after_jpeg_headers(bytes: &[u8]) -> &[u8] {
    let mut rest = &bytes[2..];
    while let [0xff, 0xe0..=0xef, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest
}
