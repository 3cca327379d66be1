//! ministack as a backend: a process of cumulog's own that really makes resources, and answers for their services.
//!
//! | File | Job |
//! |---|---|
//! | `process`, `launcher.py`, `mend_data.py`, `folder` | Starting and stopping it, and its data on disk |
//! | `for_functions/` | What Lambda would give to a custom resource's handler |
//! | `client`, `proxy` | cumulog's own requests to it, and those of cumulog's clients |
//! | `types.json`, `table` | What is particular to ministack about each type |
//! | `stacks`, `template` | The one-resource stack that stands behind each resource |
//! | `writes`, `buckets`, `tables` | Creates, updates and deletes, with the refusals that ministack lacks |
//! | `lookup` | Whether a name is taken, where ministack cannot import the type |
//! | `apis`, `openapi` | The routes of an API that is defined by a document |
//! | `survey`, `copies` | How it differs from the inventory; its parameters, secrets and alarms |

mod apis;
mod buckets;
mod client;
mod copies;
mod folder;
mod lookup;
mod openapi;
mod process;
mod proxy;
mod stacks;
mod survey;
mod table;
mod tables;
mod template;
mod writes;

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
pub use apis::{HTTP_API, REST_API};
pub use client::{Client, KEY_HEADER, authorization};
pub use folder::Folder;
use process::{Launch, Process};
pub use survey::Purpose;
pub use table::type_names;

use crate::events::{Answer, BackendCall, Scope};
use crate::log::{files, lock};

pub const NAME: &str = "ministack";
/// The table holds for this version only.
const VERSION: &str = "1.5.33";

pub struct Backend {
    pub client: Client,
    pub folder: Folder,
    launch: Launch,
    status: Mutex<Status>,
    /// It may have lost writes, or have resources back that were deleted.
    is_suspect: AtomicBool,
    /// Where a client has called a service whose contents cumulog copies, since they were last copied.
    stale_scopes: Mutex<BTreeSet<Scope>>,
}

enum Status {
    Running(Process),
    /// Connections wait in the socket's queue meanwhile.
    Paused,
    /// It did not start again, and is tried once more later.
    Down,
    Closed,
}

impl Backend {
    /// Blocks until it answers. `pythons` are tried in turn, and `server_url` is where functions find cumulog.
    pub fn start(folder: Folder, pythons: &[PathBuf], server_url: &str) -> Result<Backend> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot find a port for ministack")?;
        let client = Client::new(listener.local_addr()?, server_url);
        let is_whole = folder.begin_use()?;
        let (launch, process) = Launch::with_first_of(pythons, listener, &folder, &client)?;
        let (status, is_suspect) = (Mutex::new(Status::Running(process)), AtomicBool::new(!is_whole));
        Ok(Backend { client, folder, launch, status, is_suspect, stale_scopes: Mutex::default() })
    }

    /// Blocks until the call has ended.
    pub fn answer(&self, call: &BackendCall) -> Answer {
        let outcome = writes::carry_out(&self.client, call).and_then(|outcome| Ok(serde_json::to_string(&outcome)?));
        outcome.map_or_else(|error| Answer::Failed(format!("{error:#}").into()), |body| Answer::Body(body.into()))
    }

    /// Stops it, so that all its data is in the folder.
    pub fn pause(&self) -> Result<()> {
        self.stop(Status::Paused)
    }

    pub fn resume(&self) -> Result<()> {
        let mut status = lock(&self.status);
        if matches!(*status, Status::Paused | Status::Down) {
            let started = self.launch.start(&self.folder, &self.client);
            self.client.set_down(started.is_err());
            *status = Status::Down;
            *status = Status::Running(started?);
        }
        Ok(())
    }

    /// Whether it should be running and is not, so that [`Backend::resume`] is due.
    pub fn has_died(&self) -> bool {
        let Ok(mut status) = self.status.try_lock() else { return false };
        if let Status::Running(process) = &mut *status
            && process.has_ended()
        {
            tracing::error!("ministack has died, and is started again with the data of its last stop or snapshot");
            self.is_suspect.store(true, Ordering::SeqCst);
            *status = Status::Down;
        }
        matches!(*status, Status::Down)
    }

    /// Stops it for good.
    pub fn close(&self) -> Result<()> {
        self.client.set_down(true);
        if let Some(temporary) = self.folder.temporary() {
            *lock(&self.status) = Status::Closed;
            return Ok(files::remove(temporary)?);
        }
        self.stop(Status::Closed)?;
        if self.is_suspect() { Ok(()) } else { self.folder.end_use() }
    }

    pub fn is_closed(&self) -> bool {
        self.status.try_lock().is_ok_and(|status| matches!(*status, Status::Closed))
    }

    pub fn is_suspect(&self) -> bool {
        self.is_suspect.load(Ordering::SeqCst)
    }

    pub fn set_suspect(&self, is_suspect: bool) {
        self.is_suspect.store(is_suspect, Ordering::SeqCst);
    }

    pub fn note_stale(&self, scopes: impl IntoIterator<Item = Scope>) {
        lock(&self.stale_scopes).extend(scopes);
    }

    pub fn take_stale(&self) -> BTreeSet<Scope> {
        std::mem::take(&mut lock(&self.stale_scopes))
    }

    fn stop(&self, next: Status) -> Result<()> {
        let mut status = lock(&self.status);
        let stopped = match std::mem::replace(&mut *status, next) {
            Status::Running(process) => process.stop(&self.folder),
            Status::Paused | Status::Down | Status::Closed => Ok(()),
        };
        stopped.inspect_err(|_| self.set_suspect(true))
    }
}
