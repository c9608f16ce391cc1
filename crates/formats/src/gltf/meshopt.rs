//! The decoder for `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use serde_json::Value;

use super::document::index;
use crate::error::Fallible;

/// No mode packs tighter than this.
const MAX_COMPRESSION_RATIO: usize = 1_100;

/// `spend` is reported the size of the result before it is allocated.
pub fn unpack(packed: &[u8], about: &Value, spend: impl Fn(usize) -> Fallible<()>) -> Fallible<Vec<u8>> {
    let (count, stride) =
        index(&about["count"]).zip(index(&about["byteStride"])).ok_or("its meshopt data has no size")?;
    let size = count.saturating_mul(stride);
    if size / MAX_COMPRESSION_RATIO > packed.len() {
        return Err(format!("{} bytes of meshopt data cannot hold {count} elements", packed.len()));
    }
    spend(size / 4)?;
    let narrow =
        |indices: Vec<u32>| indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(stride)).collect();
    let bytes = match (about["mode"].as_str(), stride) {
        (Some("ATTRIBUTES"), 4..=256) if stride % 4 == 0 => {
            attributes(packed, count, stride).and_then(|bytes| unfilter(bytes, stride, about["filter"].as_str()))
        }
        (Some("TRIANGLES"), 2 | 4) if count % 3 == 0 => triangles(packed, count / 3).map(narrow),
        (Some("INDICES"), 2 | 4) => sequence(packed, count).map(narrow),
        _ => None,
    };
    bytes.ok_or_else(|| "its meshopt data is damaged, or of an unknown version".into())
}

fn unzigzag(value: u32) -> u32 {
    (value >> 1) ^ (value & 1).wrapping_neg()
}

fn varint(data: &mut &[u8]) -> Option<u32> {
    let mut value = 0;
    for shift in [0, 7, 14, 21, 28] {
        let byte = *data.split_off_first()?;
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Some(value)
}

/// Elements come in blocks; a block holds each byte of the element in turn, as differences.
fn attributes(packed: &[u8], count: usize, stride: usize) -> Option<Vec<u8>> {
    let (header, rest) = packed.split_first()?;
    let controls = match header {
        0xa0 => 0,
        0xa1 => stride / 4,
        _ => return None,
    };
    let (mut data, tail) = rest.split_at(rest.len().checked_sub(stride + controls)?);
    let (first, channels) = tail.split_at(stride);
    let mut last: Vec<[u8; 4]> = first.as_chunks().0.to_vec();
    let block = ((8192 / stride) & !15).min(256);
    let (mut out, mut planes) = (Vec::with_capacity(count * stride), vec![[0u8; 256]; stride]);
    for start in (0..count).step_by(block) {
        let (length, control) = (block.min(count - start), data.split_off(..controls)?);
        for (byte, plane) in planes.iter_mut().enumerate() {
            match control.get(byte / 4).map(|modes| modes >> (2 * (byte % 4)) & 3) {
                None => read_plane(&mut data, plane, length, [0, 2, 4, 8])?,
                Some(0) => read_plane(&mut data, plane, length, [0, 1, 2, 4])?,
                Some(1) => read_plane(&mut data, plane, length, [1, 2, 4, 8])?,
                Some(2) => plane.fill(0),
                Some(_) => plane[..length].copy_from_slice(data.split_off(..length)?),
            }
        }
        for element in 0..length {
            for (word, (last, planes)) in last.iter_mut().zip(planes.as_chunks::<4>().0).enumerate() {
                let change = planes.each_ref().map(|plane| plane[element]);
                *last = changed(*last, change, channels.get(word).copied().unwrap_or(0))?;
                out.extend_from_slice(last);
            }
        }
    }
    Some(out)
}

/// Groups of 16 values, each group with one of four widths; all ones escapes to a whole byte.
fn read_plane(data: &mut &[u8], plane: &mut [u8; 256], length: usize, widths: [usize; 4]) -> Option<()> {
    let groups = length.div_ceil(16);
    let header = data.split_off(..groups.div_ceil(4))?;
    for (group, values) in plane.chunks_mut(16).take(groups).enumerate() {
        let width = widths[usize::from(header[group / 4] >> (2 * (group % 4)) & 3)];
        let bits = data.split_off(..2 * width)?;
        match width {
            0 => values.fill(0),
            8 => values.copy_from_slice(bits),
            _ => {
                let escape = (1 << width) - 1;
                for (at, value) in values.iter_mut().enumerate() {
                    let shift = if width == 1 { at % 8 } else { 8 - width - at * width % 8 };
                    let short = bits[at * width / 8] >> shift & escape;
                    *value = if short == escape { *data.split_off_first()? } else { short };
                }
            }
        }
    }
    Some(())
}

fn changed(last: [u8; 4], change: [u8; 4], channel: u8) -> Option<[u8; 4]> {
    let (word, step) = (u32::from_le_bytes(last), u32::from_le_bytes(change));
    let half = |shift: u32| ((word >> shift).wrapping_add(unzigzag(step >> shift & 0xffff)) & 0xffff) << shift;
    match channel & 3 {
        0 => Some(std::array::from_fn(|at| last[at].wrapping_add(unzigzag(change[at].into()) as u8))),
        1 => Some((half(0) | half(16)).to_le_bytes()),
        2 => Some((word ^ step.rotate_right((channel >> 4).into())).to_le_bytes()),
        _ => None,
    }
}

fn unfilter(mut bytes: Vec<u8>, stride: usize, filter: Option<&str>) -> Option<Vec<u8>> {
    match (filter, stride) {
        // Vertex colours are never read, so their filter is not undone.
        (None | Some("NONE" | "COLOR"), _) => {}
        (Some("OCTAHEDRAL"), 4) => bytes.as_chunks_mut::<4>().0.iter_mut().for_each(|element| {
            let unit = octahedral([0, 1, 2].map(|at| f32::from(element[at] as i8)));
            (0..3).for_each(|at| element[at] = (unit[at] * 127.0).round() as i8 as u8);
        }),
        (Some("OCTAHEDRAL"), 8) => each_short4(&mut bytes, |[x, y, one, w]| {
            let unit = (octahedral([x, y, one].map(f32::from)) * 32767.0).round();
            [unit.x as i16, unit.y as i16, unit.z as i16, w]
        }),
        (Some("QUATERNION"), 8) => each_short4(&mut bytes, |[x, y, z, last]| {
            let small =
                glam::Vec3::from([x, y, z].map(f32::from)) * (std::f32::consts::FRAC_1_SQRT_2 / f32::from(last | 3));
            let mut parts = [(1.0 - small.length_squared()).max(0.0).sqrt(), small.x, small.y, small.z];
            parts.rotate_right((last & 3) as usize);
            parts.map(|part| (part * 32767.0).round() as i16)
        }),
        (Some("EXPONENTIAL"), _) => bytes.as_chunks_mut::<4>().0.iter_mut().for_each(|word| {
            let packed = i32::from_le_bytes(*word);
            *word = libm::ldexpf((packed << 8 >> 8) as f32, packed >> 24).to_le_bytes();
        }),
        _ => return None,
    }
    Some(bytes)
}

fn each_short4(bytes: &mut [u8], change: impl Fn([i16; 4]) -> [i16; 4]) {
    for element in bytes.as_chunks_mut::<8>().0 {
        let shorts = std::array::from_fn(|at| i16::from_le_bytes([element[2 * at], element[2 * at + 1]]));
        element.copy_from_slice(change(shorts).map(i16::to_le_bytes).as_flattened());
    }
}

fn octahedral([x, y, one]: [f32; 3]) -> glam::Vec3 {
    let z = one - x.abs() - y.abs();
    let fold = |part: f32| part - z.min(0.0).copysign(part);
    glam::Vec3::new(fold(x), fold(y), z).normalize_or_zero()
}

/// The last sixteen things seen, the newest first.
#[derive(Default)]
struct Recent<T>([T; 16]);

impl<T: Copy> Recent<T> {
    fn push(&mut self, item: T) {
        self.0.rotate_right(1);
        self.0[0] = item;
    }
}

/// A byte a triangle says which recent edge or vertices it shares, and which vertices are new.
fn triangles(packed: &[u8], count: usize) -> Option<Vec<u32>> {
    let (&header @ (0xe0 | 0xe1), rest) = packed.split_first()? else { return None };
    let (codes, rest) = rest.split_at_checked(count)?;
    let (mut data, table) = rest.split_last_chunk::<16>()?;
    let (mut edges, mut vertices) = (Recent::<[u32; 2]>::default(), Recent::<u32>::default());
    let (mut next, mut last, mut out) = (0u32, 0u32, Vec::with_capacity(3 * count));
    for &code in codes {
        let mut corner = |source: u8, next: &mut u32, data: &mut &[u8], skipped: u8| match source {
            0 => Some((std::mem::replace(next, next.wrapping_add(1)), true)),
            13 | 14 if skipped == 0 && header == 0xe1 => {
                last = last.wrapping_add_signed(if source == 13 { -1 } else { 1 });
                Some((last, true))
            }
            15 => {
                last = last.wrapping_add(unzigzag(varint(data)?));
                Some((last, true))
            }
            _ => Some((vertices.0[usize::from(source - skipped)], false)),
        };
        let corners = if code < 0xf0 {
            let [a, b] = edges.0[usize::from(code >> 4)];
            [(a, false), (b, false), corner(code & 15, &mut next, &mut data, 0)?]
        } else {
            let pair = if code < 0xfe { table[usize::from(code & 15)] } else { *data.split_off_first()? };
            next = if code >= 0xfe && pair == 0 { 0 } else { next };
            let [a, b, c] = [if code == 0xff { 15 } else { 0 }, pair >> 4, pair & 15]
                .map(|source| corner(source, &mut next, &mut data, 1));
            edges.push([b?.0, a?.0]);
            [a?, b?, c?]
        };
        corners.iter().filter(|(_, is_new)| *is_new).for_each(|&(vertex, _)| vertices.push(vertex));
        let [a, b, c] = corners.map(|(vertex, _)| vertex);
        edges.push([c, b]);
        edges.push([a, c]);
        out.extend([a, b, c]);
    }
    Some(out)
}

/// Each index is a step from the last one of either of two runs.
fn sequence(packed: &[u8], count: usize) -> Option<Vec<u32>> {
    let (0xd0 | 0xd1, mut data) = packed.split_first()? else { return None };
    let mut runs = [0u32; 2];
    let next = |_| {
        let step = varint(&mut data)?;
        let run = &mut runs[(step & 1) as usize];
        *run = run.wrapping_add(unzigzag(step >> 1));
        Some(*run)
    };
    (0..count).map(next).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn noise_unpacks_to_the_stated_size_or_is_refused() {
        let cases = std::env::var("RIGCAST_MUTATIONS").map_or(200, |count| count.parse().unwrap()) * 10;
        let (mut rng, mut unpacked) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..cases {
            let (mode, header) = rng.choice([("ATTRIBUTES", 0xa0), ("TRIANGLES", 0xe0), ("INDICES", 0xd0)]).unwrap();
            let filter = rng.choice(["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL"]);
            let (count, stride, mask) = (3 * rng.usize(..20), 2 << rng.u8(..4), rng.u8(..) | rng.u8(..));
            let mut packed: Vec<u8> = (0..rng.usize(1..600)).map(|_| rng.u8(..) & mask).collect();
            packed[0] = header + rng.u8(..2);
            let about = json!({ "mode": mode, "filter": filter, "count": count, "byteStride": stride });
            if let Ok(bytes) = unpack(&packed, &about, |_| Ok(())) {
                assert_eq!(bytes.len(), count * stride);
                unpacked += 1;
            }
        }
        assert!(0 < unpacked && unpacked < cases);
    }
}
