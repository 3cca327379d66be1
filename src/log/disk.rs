//! One log in a data directory: a sled database with a value per commit, and a file per baseline.

use std::fs::{self, File};
use std::io::BufReader;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use arc_swap::ArcSwapOption;

use super::directory::{Directory, HEAD, Lease};
use super::{EMPTY, archive, codec, files};
use crate::events::{Commit, CommitNumber};
use crate::state::State;

const CACHE_BYTES: u64 = 16 << 20;
const LOCK_ATTEMPTS: usize = 100;

pub struct Disk {
    /// None once it is closed.
    commits: ArcSwapOption<sled::Db>,
    pub(super) floor: CommitNumber,
    pub(super) directory: Arc<Directory>,
    /// After `commits`, which has to be closed before its files are removed.
    _lease: Lease,
}

impl Disk {
    pub(super) fn open(directory: Directory) -> Result<Disk> {
        let (floor, others) = (directory.current(), directory.other_logs()?);
        let (answered, path) = (directory.answered()?.max(floor), directory.log_path(floor));
        let is_new = answered == EMPTY && others.is_empty();
        ensure!(is_new || path.exists(), "it is damaged: log-{floor} is missing");
        let disk = Disk::at(Arc::new(directory), floor)?;
        let last = disk.last()?;
        ensure!(
            last >= answered,
            "it is damaged: its log ends at commit {last}, but commit {answered} was answered. \
             To go on from what is left, delete its {HEAD} file"
        );
        others.iter().try_for_each(fs::remove_dir_all)?;
        [&disk.directory.path, &path].into_iter().try_for_each(|path| files::remove_drafts(path))?;
        Ok(disk)
    }

    pub(super) fn successor(&self, floor: CommitNumber) -> Result<Disk> {
        Disk::at(self.directory.clone(), floor)
    }

    fn at(directory: Arc<Directory>, floor: CommitNumber) -> Result<Disk> {
        let (path, lease) = (directory.log_path(floor), Lease { directory: directory.clone(), floor });
        files::private_directory(&path)?;
        let commits = ArcSwapOption::from_pointee(open_sled(&path.join("commits"))?);
        Ok(Disk { commits, floor, directory, _lease: lease })
    }

    /// sled indexes what was written to it only when it is next opened, which takes seconds. That is better done now.
    pub(super) fn close(&self) -> Result<()> {
        self.commits.store(None);
        open_sled(&self.file("commits")).map(drop)
    }

    fn commits(&self) -> Result<Arc<sled::Db>> {
        self.commits.load_full().context("the server is stopping")
    }

    pub(super) fn append(&self, commit: &Commit) -> Result<()> {
        self.commits()?.insert(commit.number.0.to_be_bytes(), codec::encode(commit)?)?;
        Ok(())
    }

    pub(super) fn flush(&self, head: CommitNumber) -> Result<()> {
        self.commits()?.flush()?;
        if self.directory.current() != self.floor {
            // sled's flush is no fsync, and the log that this one replaces is about to be removed.
            File::open(self.file("commits").join("db"))?.sync_all()?;
            self.directory.make_current(self.floor)?;
        }
        Ok(self.directory.note_answered(head)?)
    }

    pub(super) fn last(&self) -> Result<CommitNumber> {
        self.commits()?.last()?.map_or(Ok(EMPTY), |(key, _)| number(&key))
    }

    pub(super) fn range(&self, numbers: RangeInclusive<CommitNumber>) -> impl Iterator<Item = Result<Arc<Commit>>> {
        let keys = numbers.start().0.to_be_bytes()..=numbers.end().0.to_be_bytes();
        let (records, closed) = match self.commits() {
            Ok(commits) => (Some(commits.range(keys)), None),
            Err(closed) => (None, Some(Err(closed))),
        };
        closed.into_iter().chain(records.into_iter().flatten().map(|record| {
            let (key, bytes) = record?;
            let number = number(&key)?;
            let commit = codec::decode(&bytes).with_context(|| format!("commit {number} is damaged"))?;
            ensure!(commit.number == number, "it is damaged: commit {} is stored as {number}", commit.number);
            Ok(Arc::new(commit))
        }))
    }

    pub(super) fn put_baseline(&self, number: CommitNumber, state: &State) -> Result<()> {
        let path = self.file(&format!("baseline-{number}"));
        files::write_atomically(&path, |file| archive::write_baseline(file, state))
    }

    pub(super) fn baseline(&self, number: CommitNumber) -> Result<State> {
        let name = format!("baseline-{number}");
        let read = || archive::read_baseline(BufReader::new(File::open(self.file(&name))?));
        read().with_context(|| format!("log-{}/{name}", self.floor))
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.directory.log_path(self.floor).join(name)
    }
}

fn open_sled(path: &Path) -> Result<sled::Db> {
    let open = || sled::Config::new().path(path).cache_capacity(CACHE_BYTES).open();
    // Its lock outlives a handle for as long as its own threads are busy, and it has no error kind for that.
    let is_locked = |error: &sled::Error| error.to_string().contains("could not acquire lock");
    let (mut opened, mut attempts) = (open(), 1);
    while opened.as_ref().is_err_and(is_locked) && attempts < LOCK_ATTEMPTS {
        std::thread::sleep(Duration::from_millis(20));
        (opened, attempts) = (open(), attempts + 1);
    }
    opened.map_err(|error| match error {
        sled::Error::Corruption { .. } => anyhow!("it is damaged: a checksum in its log is wrong"),
        _ => error.into(),
    })
}

fn number(key: &[u8]) -> Result<CommitNumber> {
    Ok(CommitNumber(u64::from_be_bytes(key.try_into().context("it is damaged: a key is no commit number")?)))
}
