//! One bounds-checked reader for every accessor: any component type, normalised, strided or sparse.

use std::cell::{Cell, OnceCell};

use gltf::json::accessor::{Accessor, ComponentType};
use gltf::json::validation::Checked;

use super::document::{Document, MESHOPT, index};
use crate::error::Fallible;

/// Accessors may share bytes or have none, so a small file could ask for any amount of memory.
const FREE_NUMBERS: usize = 1 << 27;
const NUMBERS_A_BYTE: usize = 32;

pub struct Accessors<'a> {
    pub document: &'a Document,
    unpacked: Vec<OnceCell<Fallible<Vec<u8>>>>,
    budget: Cell<usize>,
}

/// A type that components are decoded to.
pub trait Number: Copy + Default {
    fn decode(bytes: &[u8], component: ComponentType, normalized: bool) -> Self;
}

impl Number for f32 {
    #[inline(always)]
    fn decode(b: &[u8], component: ComponentType, normalized: bool) -> Self {
        let (value, most) = match component {
            ComponentType::F32 => return f32::from_le_bytes([b[0], b[1], b[2], b[3]]),
            ComponentType::I8 => (f32::from(b[0] as i8), 127.0),
            ComponentType::U8 => (f32::from(b[0]), 255.0),
            ComponentType::I16 => (f32::from(i16::from_le_bytes([b[0], b[1]])), 32767.0),
            ComponentType::U16 => (f32::from(u16::from_le_bytes([b[0], b[1]])), 65535.0),
            ComponentType::U32 => (u32::from_le_bytes([b[0], b[1], b[2], b[3]]) as f32, u32::MAX as f32),
        };
        if normalized { (value / most).max(-1.0) } else { value }
    }
}

impl Number for u32 {
    #[inline(always)]
    fn decode(b: &[u8], component: ComponentType, _: bool) -> Self {
        match component {
            ComponentType::U32 => u32::from_le_bytes([b[0], b[1], b[2], b[3]]),
            ComponentType::U16 => u16::from_le_bytes([b[0], b[1]]).into(),
            _ => f32::decode(b, component, false) as u32,
        }
    }
}

fn valid<T>(checked: Checked<T>, field: &str) -> Fallible<T> {
    match checked {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(format!("its {field} is not one of glTF's")),
    }
}

fn size(value: u64) -> usize {
    usize::try_from(value).unwrap_or(usize::MAX)
}

impl<'a> Accessors<'a> {
    pub fn new(document: &'a Document) -> Self {
        let bytes: usize = document.buffers.iter().map(Vec::len).sum();
        let unpacked = vec![OnceCell::new(); document.list("bufferViews").len()];
        Self { document, unpacked, budget: Cell::new(FREE_NUMBERS + bytes.saturating_mul(NUMBERS_A_BYTE)) }
    }

    /// Takes from the file's allowance, before that many numbers are allocated.
    pub fn spend(&self, numbers: usize) -> Fallible<()> {
        let left = self.budget.get().checked_sub(numbers);
        self.budget
            .set(left.ok_or("it claims far more data than a file of this size can hold, which is over the limit")?);
        Ok(())
    }

    pub fn view(&self, number: usize) -> Fallible<&[u8]> {
        let view = self.document.item("bufferViews", number)?;
        let bytes = match MESHOPT.iter().find_map(|name| view["extensions"].get(name)) {
            None => self.document.range(view),
            Some(about) => self.unpacked[number]
                .get_or_init(|| super::meshopt::unpack(self.document.range(about)?, about, |size| self.spend(size)))
                .as_deref()
                .map_err(String::clone),
        };
        bytes.map_err(|cause| format!("bufferViews[{number}]: {cause}"))
    }

    pub fn count(&self, accessor: usize) -> Fallible<usize> {
        index(&self.document.item("accessors", accessor)?["count"])
            .ok_or_else(|| format!("accessors[{accessor}] has no count"))
    }

    /// Every element of an accessor whose elements have `N` components.
    pub fn read<T: Number, const N: usize>(&self, number: usize) -> Fallible<Vec<[T; N]>> {
        let accessor: Accessor = self.document.typed("accessors", number)?;
        self.decode(accessor).map_err(|cause| format!("accessors[{number}]: {cause}"))
    }

    /// As `read`, where NaN is an error.
    pub fn finite<const N: usize>(&self, number: usize) -> Fallible<Vec<[f32; N]>> {
        let values = self.read::<f32, N>(number)?;
        // Not stopping early lets the usual case run on vectors.
        if values.as_flattened().iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Ok(values);
        }
        let at = values.as_flattened().iter().take_while(|value| value.is_finite()).count();
        Err(format!("accessors[{number}]: element {} is NaN or infinite", at / N))
    }

    fn decode<T: Number, const N: usize>(&self, accessor: Accessor) -> Fallible<Vec<[T; N]>> {
        let (component, width) = (valid(accessor.component_type, "componentType")?.0, valid(accessor.type_, "type")?);
        if width.multiplicity() != N {
            return Err(format!("its elements have {} components, where {N} are needed", width.multiplicity()));
        }
        let (count, normalized) = (size(accessor.count.0), accessor.normalized);
        let mut values = match accessor.buffer_view {
            Some(view) => {
                self.elements(view.value(), accessor.byte_offset.map_or(0, |at| at.0), count, component, normalized)?
            }
            None => self.spend(count.saturating_mul(N)).map(|()| vec![[T::default(); N]; count])?,
        };
        if let Some(sparse) = accessor.sparse {
            let (count, at, new) = (size(sparse.count.0), sparse.indices, sparse.values);
            let kind = valid(at.component_type, "sparse componentType")?.0;
            let places = self.elements::<u32, 1>(at.buffer_view.value(), at.byte_offset.0, count, kind, false)?;
            let new = self.elements(new.buffer_view.value(), new.byte_offset.0, count, component, normalized)?;
            for ([place], value) in places.into_iter().zip(new) {
                *values.get_mut(place as usize).ok_or_else(|| format!("the sparse index {place} is out of range"))? =
                    value;
            }
        }
        Ok(values)
    }

    fn elements<T: Number, const N: usize>(
        &self,
        view: usize,
        offset: u64,
        count: usize,
        component: ComponentType,
        normalized: bool,
    ) -> Fallible<Vec<[T; N]>> {
        let (bytes, step) = (self.view(view)?, component.size());
        let stride = index(&self.document.list("bufferViews")[view]["byteStride"]).unwrap_or_default().max(N * step);
        let needed = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(N * step));
        let bytes = bytes.get(size(offset)..size(offset).saturating_add(needed)).ok_or_else(|| {
            format!(
                "{count} elements from byte {offset} on are out of range: bufferViews[{view}] has {} bytes",
                bytes.len()
            )
        })?;
        self.spend(count * N)?;
        // With the type a constant in each arm, the choice is made once and not for each number.
        Ok(match component {
            ComponentType::F32 => decode_all(bytes, stride, |b: &[u8; 4]| T::decode(b, ComponentType::F32, false)),
            ComponentType::U8 => decode_all(bytes, stride, |b: &[u8; 1]| T::decode(b, ComponentType::U8, normalized)),
            ComponentType::I8 => decode_all(bytes, stride, |b: &[u8; 1]| T::decode(b, ComponentType::I8, normalized)),
            ComponentType::U16 => decode_all(bytes, stride, |b: &[u8; 2]| T::decode(b, ComponentType::U16, normalized)),
            ComponentType::I16 => decode_all(bytes, stride, |b: &[u8; 2]| T::decode(b, ComponentType::I16, normalized)),
            ComponentType::U32 => decode_all(bytes, stride, |b: &[u8; 4]| T::decode(b, ComponentType::U32, normalized)),
        })
    }
}

fn decode_all<T, const N: usize, const SIZE: usize>(
    bytes: &[u8],
    stride: usize,
    decode: impl Fn(&[u8; SIZE]) -> T,
) -> Vec<[T; N]> {
    let element = |bytes: &[u8]| {
        let parts = &bytes.as_chunks().0[..N];
        std::array::from_fn(|at| decode(&parts[at]))
    };
    bytes.chunks(stride).map(element).collect()
}
