//! Files that may hold secrets, and so are for their owner's eyes only.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufWriter};
use std::path::Path;

use anyhow::Result;
use tempfile::NamedTempFile;

const DRAFT_PREFIX: &str = ".cumulog-draft-";

pub fn private_directory(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens the file for reading and writing as it is, or makes it.
pub fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

/// For a file that someone else may have made. A pipe or a device stays as it is.
pub fn make_private(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    if file.metadata()?.is_file() {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    Ok(())
}

/// The file appears whole or not at all, and is then on the disk.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft = draft_in(parent)?;
    let mut writer = BufWriter::with_capacity(1 << 16, draft.as_file());
    write(&mut writer)?;
    writer.into_inner().map_err(io::IntoInnerError::into_error)?.sync_all()?;
    draft.persist(path).map_err(|failure| failure.error)?;
    // Not every system can sync a directory.
    let _ = File::open(parent).and_then(|parent| parent.sync_all());
    Ok(())
}

/// A file that goes when it is dropped, unless it has been given its name.
pub(super) fn draft_in(directory: &Path) -> io::Result<NamedTempFile> {
    NamedTempFile::with_prefix_in(DRAFT_PREFIX, directory)
}

/// Those that a kill left behind. For a directory that this process has locked.
pub(super) fn remove_drafts(directory: &Path) -> io::Result<()> {
    remove_where(directory, |name| name.starts_with(DRAFT_PREFIX))
}

pub(super) fn remove_where(directory: &Path, is_unwanted: impl Fn(&str) -> bool) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(&is_unwanted) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
