//! The nested records of a binary FBX 7.4 file, its objects and their connections.

use crate::error::Fallible;

pub const VERSION: i32 = 7400;
/// Autodesk's reader checks the file's id and its footer against its time of creation. These three agree.
pub const CREATED: &str = "1970-01-01 10:00:00:000";
pub const FILE_ID: [u8; 16] = 0x28b3_2aeb_b624_ccc2_bfc8_b02a_a92b_fcf1_u128.to_be_bytes();
const FOOTER_ID: [u8; 16] = 0xfabc_ab09_d0c8_d466_b176_fb83_1cf7_267e_u128.to_be_bytes();
pub const FOOTER_END: [u8; 16] = 0xf85a_8c6a_def5_d97e_ece9_0ce3_758f_290b_u128.to_be_bytes();
const END_OF_LIST: [u8; 13] = [0; 13];

#[derive(Clone, Copy)]
pub enum Field<'a> {
    Flag(bool),
    Int(i32),
    Long(i64),
    Double(f64),
    Text(&'a str),
    Raw(&'a [u8]),
    Ints(&'a [i32]),
    Longs(&'a [i64]),
    Floats(&'a [f32]),
    Doubles(&'a [f64]),
}

use Field::{Double, Int, Long, Text};

pub type Id = i64;
pub const SCENE_ROOT: Id = 0;

#[derive(Default)]
pub struct Records {
    bytes: Vec<u8>,
    /// Where each record's end offset lies: objects are written before their place in the file is known.
    ends: Vec<usize>,
    /// The type of each object, in order.
    pub objects: Vec<&'static str>,
    /// Child, parent, and the parent's property if the link is to one.
    pub connections: Vec<(Id, Id, Option<String>)>,
}

impl Records {
    pub fn file() -> Self {
        Self { bytes: [b"Kaydara FBX Binary  \0\x1a\0".as_slice(), &VERSION.to_le_bytes()].concat(), ..Self::default() }
    }

    fn set_word(&mut self, at: usize, value: usize) {
        self.bytes[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
    }

    fn open(&mut self, name: &str, fields: &[Field]) -> usize {
        let start = self.bytes.len();
        self.ends.push(start);
        self.bytes.extend([0; 12].iter().chain(&[name.len() as u8]).chain(name.as_bytes()));
        let first = self.bytes.len();
        fields.iter().for_each(|&field| self.field(field));
        self.set_word(start + 4, fields.len());
        self.set_word(start + 8, self.bytes.len() - first);
        start
    }

    pub fn leaf(&mut self, name: &str, fields: &[Field]) {
        let start = self.open(name, fields);
        self.set_word(start, self.bytes.len());
    }

    pub fn block(&mut self, name: &str, fields: &[Field], children: impl FnOnce(&mut Self)) {
        let start = self.open(name, fields);
        children(self);
        self.bytes.extend(END_OF_LIST);
        self.set_word(start, self.bytes.len());
    }

    fn field(&mut self, field: Field) {
        fn array<T: Copy, const N: usize>(bytes: &mut Vec<u8>, code: u8, values: &[T], encode: fn(T) -> [u8; N]) {
            bytes.push(code);
            bytes.extend([values.len(), 0, values.len() * N].into_iter().flat_map(|word| (word as u32).to_le_bytes()));
            values.iter().for_each(|&value| bytes.extend_from_slice(&encode(value)));
        }
        let bytes = &mut self.bytes;
        let mut put = |parts: &[&[u8]]| parts.iter().for_each(|part| bytes.extend_from_slice(part));
        match field {
            Field::Flag(value) => put(&[b"C", &[u8::from(value)]]),
            Int(value) => put(&[b"I", &value.to_le_bytes()]),
            Long(value) => put(&[b"L", &value.to_le_bytes()]),
            Double(value) => put(&[b"D", &value.to_le_bytes()]),
            Text(text) => put(&[b"S", &(text.len() as u32).to_le_bytes(), text.as_bytes()]),
            Field::Raw(data) => put(&[b"R", &(data.len() as u32).to_le_bytes(), data]),
            Field::Ints(values) => array(bytes, b'i', values, i32::to_le_bytes),
            Field::Longs(values) => array(bytes, b'l', values, i64::to_le_bytes),
            Field::Floats(values) => array(bytes, b'f', values, f32::to_le_bytes),
            Field::Doubles(values) => array(bytes, b'd', values, f64::to_le_bytes),
        }
    }

    pub fn int(&mut self, name: &str, value: i32) {
        self.leaf(name, &[Int(value)]);
    }

    pub fn text(&mut self, name: &str, value: &str) {
        self.leaf(name, &[Text(value)]);
    }

    pub fn matrix(&mut self, name: &str, matrix: glam::Affine3A) {
        self.leaf(name, &[Field::Doubles(&glam::Mat4::from(matrix).as_dmat4().to_cols_array())]);
    }

    pub fn properties(&mut self, children: impl FnOnce(&mut Self)) {
        self.block("Properties70", &[], children);
    }

    /// `kind` is the property's type, its label and its flags.
    pub fn property(&mut self, name: &str, kind: [&str; 3], values: &[Field]) {
        self.leaf("P", &[&[Text(name)], kind.map(Text).as_slice(), values].concat());
    }

    pub fn vector_property(&mut self, name: &str, kind: [&str; 3], value: glam::DVec3) {
        self.property(name, kind, &value.to_array().map(Double));
    }

    /// `kind` is the record's name, the class in the object's name, and its subclass.
    pub fn object(&mut self, kind: [&'static str; 3], name: &str, children: impl FnOnce(&mut Self)) -> Id {
        self.objects.push(kind[0]);
        let id = 1_000_000 + self.objects.len() as Id;
        // These two bytes part a name from its class.
        let name = format!("{}\0\x01{}", name.replace(['\0', '\x01'], "_"), kind[1]);
        self.block(kind[0], &[Long(id), Text(&name), Text(kind[2])], children);
        id
    }

    pub fn connect(&mut self, child: Id, parent: Id) {
        self.connections.push((child, parent, None));
    }

    pub fn connect_property(&mut self, child: Id, parent: Id, property: &str) {
        self.connections.push((child, parent, Some(property.into())));
    }

    /// Appends records that were written apart.
    pub fn append(&mut self, other: &Self) {
        let base = self.bytes.len();
        self.bytes.extend_from_slice(&other.bytes);
        for &at in &other.ends {
            let end = u32::from_le_bytes(std::array::from_fn(|byte| other.bytes[at + byte]));
            self.set_word(base + at, base + end as usize);
        }
    }

    pub fn finish(mut self) -> Fallible<Vec<u8>> {
        self.bytes.extend(END_OF_LIST.iter().chain(&FOOTER_ID).chain(&[0; 4]));
        self.bytes.resize((self.bytes.len() + 1).next_multiple_of(16), 0);
        self.bytes.extend(VERSION.to_le_bytes().iter().chain(&[0; 120]).chain(&FOOTER_END));
        u32::try_from(self.bytes.len())
            .map_err(|_| "an FBX 7.4 file holds at most 4 GiB; write fewer or shorter clips to it")?;
        Ok(self.bytes)
    }
}
