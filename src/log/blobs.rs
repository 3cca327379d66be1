//! Object bodies, stored once by hash and apart from the events.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use bytes::Bytes;
use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempPath};

use super::files;
use crate::events::{Extent, Hash};

/// The most that a server with no data directory holds.
pub const MEMORY_BYTES: usize = 2 << 30;
const DIRECTORY: &str = "objects";

pub enum Blobs {
    Memory(RwLock<Memory>),
    /// One file per blob, named by its hash.
    Disk(PathBuf),
}

#[derive(Default)]
pub struct Memory {
    blobs: BTreeMap<Hash, Bytes>,
    bytes: usize,
}

/// A body that has arrived. Unless the store is told to keep it, it goes when it is dropped.
pub struct Staged {
    pub hash: Hash,
    pub size: u64,
    place: Place,
}

enum Place {
    Memory(Bytes),
    File(TempPath),
}

/// A body on its way to disk.
pub struct Spool {
    file: NamedTempFile,
    digest: Sha256,
    size: u64,
}

impl Default for Blobs {
    fn default() -> Self {
        Blobs::Memory(RwLock::default())
    }
}

impl Blobs {
    /// For a data directory that this process has locked, as it removes the uploads that a crash cut short.
    pub fn open(data_directory: &Path) -> io::Result<Blobs> {
        let directory = data_directory.join(DIRECTORY);
        files::private_directory(&directory)?;
        files::remove_drafts(&directory)?;
        Ok(Blobs::Disk(directory))
    }

    /// For a data directory that must stay as it is.
    pub fn read_only(data_directory: &Path) -> Blobs {
        Blobs::Disk(data_directory.join(DIRECTORY))
    }

    pub fn contains(&self, hash: Hash) -> bool {
        match self {
            Blobs::Memory(memory) => memory.read().unwrap_or_else(PoisonError::into_inner).blobs.contains_key(&hash),
            Blobs::Disk(directory) => directory.join(hash.to_string()).is_file(),
        }
    }

    pub fn read(&self, hash: Hash) -> io::Result<Bytes> {
        match self {
            Blobs::Memory(memory) => {
                let memory = memory.read().unwrap_or_else(PoisonError::into_inner);
                memory.blobs.get(&hash).cloned().ok_or_else(|| ErrorKind::NotFound.into())
            }
            Blobs::Disk(directory) => fs::read(directory.join(hash.to_string())).map(Bytes::from),
        }
    }

    pub fn read_extent(&self, Extent { blob, offset, length }: Extent) -> io::Result<Bytes> {
        let bytes = match self {
            Blobs::Memory(_) => {
                let bytes = self.read(blob)?;
                let within = |position: u64| position.min(bytes.len() as u64) as usize;
                bytes.slice(within(offset)..within(offset.saturating_add(length)))
            }
            Blobs::Disk(directory) => {
                let (mut file, mut bytes) = (File::open(directory.join(blob.to_string()))?, Vec::new());
                file.seek(SeekFrom::Start(offset))?;
                file.take(length).read_to_end(&mut bytes)?;
                bytes.into()
            }
        };
        if bytes.len() as u64 == length { Ok(bytes) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }

    /// The size, and the bytes without holding them all.
    pub fn reader(&self, hash: Hash) -> io::Result<(u64, Box<dyn Read + Send>)> {
        let Blobs::Disk(directory) = self else {
            return self.read(hash).map(|bytes| (bytes.len() as u64, Box::new(Cursor::new(bytes)) as _));
        };
        let file = File::open(directory.join(hash.to_string()))?;
        Ok((file.metadata()?.len(), Box::new(file)))
    }

    /// Takes in all that `from` has.
    pub fn stage(&self, mut from: impl Read) -> io::Result<Arc<Staged>> {
        if let Blobs::Memory(_) = self {
            let mut bytes = Vec::new();
            return from.read_to_end(&mut bytes).map(|_| Arc::new(Bytes::from(bytes).into()));
        }
        let (mut spool, mut chunk) = (self.spool()?, vec![0; 1 << 16]);
        loop {
            match from.read(&mut chunk)? {
                0 => return Ok(spool.finish()),
                length => spool.write(&chunk[..length])?,
            }
        }
    }

    /// A store in memory has no disk to spool to.
    pub fn spool(&self) -> io::Result<Spool> {
        let Blobs::Disk(directory) = self else { return Err(ErrorKind::Unsupported.into()) };
        Ok(Spool { file: files::draft_in(directory)?, digest: Sha256::new(), size: 0 })
    }

    /// Call it before the commit that names the hash. Read the body from the store afterwards.
    pub fn keep(&self, staged: &Staged) -> io::Result<()> {
        if self.contains(staged.hash) {
            return Ok(());
        }
        match self {
            Blobs::Memory(memory) => {
                let bytes = staged.bytes()?;
                memory.write().unwrap_or_else(PoisonError::into_inner).insert(staged.hash, bytes)
            }
            Blobs::Disk(directory) => {
                let path = directory.join(staged.hash.to_string());
                match &staged.place {
                    Place::File(spooled) => fs::rename(spooled, path),
                    Place::Memory(bytes) => {
                        let mut file = files::draft_in(directory)?;
                        file.write_all(bytes)?;
                        file.persist(path).map(drop).map_err(io::Error::from)
                    }
                }
            }
        }
    }

    /// Drops every other blob. Only the writer may call it, so that no commit names a blob that has just gone.
    pub fn retain(&self, wanted: &BTreeSet<Hash>) -> io::Result<()> {
        match self {
            Blobs::Memory(memory) => {
                let mut memory = memory.write().unwrap_or_else(PoisonError::into_inner);
                memory.blobs.retain(|hash, _| wanted.contains(hash));
                memory.bytes = memory.blobs.values().map(Bytes::len).sum();
                Ok(())
            }
            Blobs::Disk(directory) => files::remove_where(directory, |name| {
                hex::FromHex::from_hex(name).is_ok_and(|hash| !wanted.contains(&Hash(hash)))
            }),
        }
    }
}

impl Memory {
    fn insert(&mut self, hash: Hash, bytes: Bytes) -> io::Result<()> {
        if self.bytes + bytes.len() > MEMORY_BYTES {
            let advice = "run `cumulog compact`, or start the server with --data-dir";
            let message = format!("objects may take {} GiB of memory; {advice}", MEMORY_BYTES >> 30);
            return Err(io::Error::new(ErrorKind::OutOfMemory, message));
        }
        self.bytes += bytes.len();
        self.bytes -= self.blobs.insert(hash, bytes).map_or(0, |same| same.len());
        Ok(())
    }
}

impl Spool {
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.digest.update(bytes);
        self.size += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    pub fn finish(self) -> Arc<Staged> {
        let place = Place::File(self.file.into_temp_path());
        Arc::new(Staged { hash: Hash(self.digest.finalize().into()), size: self.size, place })
    }
}

impl Staged {
    pub fn reader(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.place {
            Place::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Place::File(path) => Box::new(File::open(path)?),
        })
    }

    fn bytes(&self) -> io::Result<Bytes> {
        match &self.place {
            Place::Memory(bytes) => Ok(bytes.clone()),
            Place::File(path) => fs::read(path).map(Bytes::from),
        }
    }
}

impl From<Bytes> for Staged {
    fn from(bytes: Bytes) -> Staged {
        Staged { hash: Hash::of(&bytes), size: bytes.len() as u64, place: Place::Memory(bytes) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_stores_keep_slice_and_drop() {
        let directory = tempfile::tempdir().unwrap();
        for blobs in [Blobs::default(), Blobs::open(directory.path()).unwrap()] {
            let [kept, dropped] = ["kept", "dropped"].map(|text| Staged::from(Bytes::from(text)));
            [&kept, &dropped, &kept].into_iter().for_each(|staged| blobs.keep(staged).unwrap());
            blobs.retain(&BTreeSet::from([kept.hash])).unwrap();
            assert_eq!(blobs.read_extent(Extent { blob: kept.hash, offset: 1, length: 2 }).unwrap(), "ep");
            assert!(blobs.read_extent(Extent { blob: kept.hash, offset: 3, length: 2 }).is_err());
            assert!(!blobs.contains(dropped.hash));
        }
    }

    #[test]
    fn a_full_memory_says_what_to_do() {
        let mut memory = Memory { bytes: MEMORY_BYTES - 1, ..Memory::default() };
        memory.insert(Hash::of("a"), "a".into()).unwrap();
        assert!(memory.insert(Hash::of("b"), "b".into()).unwrap_err().to_string().contains("--data-dir"));
    }

    #[test]
    fn a_spooled_body_stays_only_if_it_is_kept() {
        let directory = tempfile::tempdir().unwrap();
        let blobs = Blobs::open(directory.path()).unwrap();
        for (text, keep) in [("kept", true), ("refused", false)] {
            let mut spool = blobs.spool().unwrap();
            spool.write(text.as_bytes()).unwrap();
            if keep {
                blobs.keep(&spool.finish()).unwrap();
            }
        }
        assert_eq!(fs::read_dir(directory.path().join("objects")).unwrap().count(), 1);
        assert_eq!(blobs.read(Hash::of("kept")).unwrap(), "kept");
    }
}
