//! Parsed clips that wait for their solves: a few in memory, more in a file that goes when the process does.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom, Write};

use rigcast_files::StateFolder;
use tempfile::{SpooledTempFile, spooled_tempfile_in};

use crate::Key;

const IN_MEMORY: usize = 4 << 20;

pub(crate) struct Spill {
    state: StateFolder,
    file: SpooledTempFile,
    places: HashMap<Key, (u64, usize)>,
}

impl Spill {
    pub fn new(state: StateFolder) -> Self {
        Self { file: spooled_tempfile_in(IN_MEMORY, state.path()), state, places: HashMap::new() }
    }

    pub fn put(&mut self, key: Key, bytes: &[u8]) -> io::Result<()> {
        if self.places.contains_key(&key) {
            return Ok(());
        }
        let start = self.file.seek(SeekFrom::End(0))?;
        if !self.file.is_rolled() && start as usize + bytes.len() > IN_MEMORY {
            self.state.make_folder("")?;
        }
        self.file.write_all(bytes).inspect_err(|_| _ = self.file.set_len(start))?;
        self.places.insert(key, (start, bytes.len()));
        Ok(())
    }

    pub fn get(&mut self, key: Key) -> Option<Vec<u8>> {
        let &(start, length) = self.places.get(&key)?;
        let mut bytes = vec![0; length];
        self.file.seek(SeekFrom::Start(start)).and_then(|_| self.file.read_exact(&mut bytes)).ok().map(|()| bytes)
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.state.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_outgrows_memory_comes_back_from_disk() {
        let top = tempfile::tempdir().unwrap();
        let (mut spill, piece) =
            (Spill::new(StateFolder::at(top.path().join("state"))), |number: u8| vec![number; IN_MEMORY / 3]);
        for number in 0..5 {
            spill.put(Key::of(&number), &piece(number)).unwrap();
            assert_eq!(top.path().join("state").exists(), number >= 3);
        }
        assert!((0..5).all(|number| spill.get(Key::of(&number)) == Some(piece(number))));
        spill.clear();
        assert_eq!(spill.get(Key::of(&0)), None);
    }
}
