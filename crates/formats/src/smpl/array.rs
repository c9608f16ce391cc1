//! One `.npy` array of numbers. An array of objects is a pickle, which can run code, and is never opened.

use crate::error::{Fallible, excerpt};

pub const MAGIC: &[u8] = b"\x93NUMPY";

pub struct Array {
    pub shape: Vec<usize>,
    /// The last index runs fastest.
    pub values: Vec<f32>,
}

/// The text that follows a key in the header, which is a Python dictionary.
fn field<'a>(header: &'a str, key: &str) -> Fallible<&'a str> {
    let after = header.split_once(key).and_then(|(_, rest)| rest.split_once(':'));
    after.map(|(_, value)| value.trim_start()).ok_or_else(|| format!("its header has no `{key}`"))
}

impl Array {
    pub fn parse(bytes: &[u8]) -> Fallible<Self> {
        let (length, rest) = match bytes.strip_prefix(MAGIC) {
            Some([1, _, a, b, rest @ ..]) => (usize::from(u16::from_le_bytes([*a, *b])), rest),
            Some([2 | 3, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
            _ => return Err("it is not a NumPy array".into()),
        };
        let (header, data) = rest.split_at_checked(length).ok_or("it is truncated")?;
        let header = String::from_utf8_lossy(header);
        let sizes = field(&header, "shape")?.trim_start_matches('(').split(')').next().unwrap_or_default();
        // Python 2 wrote long integers with an L.
        let sizes = sizes.split(',').map(|size| size.trim().trim_end_matches('L')).filter(|size| !size.is_empty());
        let shape: Vec<usize> = sizes.map(str::parse).collect::<Result<_, _>>().map_err(|_| "its shape is damaged")?;
        let count =
            shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size)).ok_or("its shape is damaged")?;

        let kind = field(&header, "descr")?.split(['\'', '"']).nth(1).unwrap_or_default();
        let (is_big_endian, code) = (kind.starts_with('>'), kind.trim_start_matches(['<', '>', '|', '=']));
        let mut values = match code {
            "f2" => decode(data, count, is_big_endian, |bytes| half::f16::from_le_bytes(bytes).to_f32()),
            "f4" => decode(data, count, is_big_endian, f32::from_le_bytes),
            "f8" => decode(data, count, is_big_endian, |bytes| f64::from_le_bytes(bytes) as f32),
            "u1" => decode(data, count, is_big_endian, |[byte]| byte.into()),
            "i2" | "u2" => decode(data, count, is_big_endian, |bytes| i16::from_le_bytes(bytes).into()),
            "i4" | "u4" => decode(data, count, is_big_endian, |bytes| i32::from_le_bytes(bytes) as f32),
            "i8" | "u8" => decode(data, count, is_big_endian, |bytes| i64::from_le_bytes(bytes) as f32),
            "O" => {
                Err("it holds pickled Python objects, which are never opened; save it as an array of numbers".into())
            }
            _ => Err(format!("it holds `{}`, and not numbers", excerpt(kind))),
        }?;
        if field(&header, "fortran_order")?.starts_with("True") {
            values = (0..count).map(|index| values[transposed(index, &shape)]).collect();
        }
        Ok(Self { shape, values })
    }
}

fn decode<const N: usize>(
    data: &[u8],
    count: usize,
    is_big_endian: bool,
    number: fn([u8; N]) -> f32,
) -> Fallible<Vec<f32>> {
    let elements = data.as_chunks::<N>().0.get(..count).ok_or("it is truncated")?;
    let little_endian = |mut bytes: [u8; N]| {
        if is_big_endian {
            bytes.reverse();
        }
        bytes
    };
    Ok(elements.iter().copied().map(little_endian).map(number).collect())
}

/// Where an element lies when the first index runs fastest.
fn transposed(mut index: usize, shape: &[usize]) -> usize {
    shape.iter().rev().fold(0, |place, &size| {
        let along = index % size;
        index /= size;
        place * size + along
    })
}
