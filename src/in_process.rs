//! The server, inside the process of a test.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use clap::{Args, Command, FromArgMatches};
use tokio::sync::oneshot;

use crate::runtime::workers;
use crate::server::{Listening, ServeOptions};

/// Many tests run at once, each with a server.
const WORKER_THREADS: usize = 2;
/// A handler that is still being called must not hold the test up.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(5);

/// A server on a free port of 127.0.0.1, which stops when it is dropped.
///
/// It has threads of its own, so it can be started and dropped both inside and outside an async runtime.
///
/// ```
/// let server = cumulog::Server::start()?;
/// assert!(server.url().starts_with("http://127.0.0.1:"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the server stops when it is dropped"]
pub struct Server {
    url: String,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// Starts an empty server that keeps everything in memory.
    pub fn start() -> io::Result<Server> {
        Server::start_with([""; 0])
    }

    /// Starts a server with the flags of `cumulog serve`, such as `["--signals", "wait"]`.
    ///
    /// The `CUMULOG_` environment variables are not read. Flags that the command would refuse give an error of the
    /// kind [`ErrorKind::InvalidInput`].
    pub fn start_with(flags: impl IntoIterator<Item = impl Into<OsString>>) -> io::Result<Server> {
        let options = parse(flags).map_err(|error| io::Error::new(ErrorKind::InvalidInput, error.to_string()))?;
        let ((stop, stopped), (report, started)) = (oneshot::channel(), mpsc::channel());
        let thread = thread::Builder::new().name("cumulog".into()).spawn(move || {
            if let Err(error) = serve(&options, &report, stopped) {
                let _ = report.send(Err(io::Error::other(format!("{error:#}"))));
            }
        })?;
        let url = started.recv().map_err(io::Error::other)??;
        Ok(Server { url, running: Some((stop, thread)) })
    }

    /// The endpoint for AWS's clients, such as `http://127.0.0.1:49152`.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Server {
    /// Returns once the port is closed and every write is flushed.
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn parse(flags: impl IntoIterator<Item = impl Into<OsString>>) -> Result<ServeOptions, clap::Error> {
    let command = ServeOptions::augment_args(Command::new("cumulog")).no_binary_name(true);
    let command = command.mut_args(|flag| flag.env(None)).mut_arg("port", |port| port.default_value("0"));
    ServeOptions::from_arg_matches(&command.try_get_matches_from(flags.into_iter().map(Into::into))?)
}

fn serve(
    options: &ServeOptions,
    report: &mpsc::Sender<io::Result<String>>,
    stopped: oneshot::Receiver<()>,
) -> anyhow::Result<()> {
    let runtime = workers(WORKER_THREADS).build()?;
    let result = runtime.block_on(async {
        let listening = Listening::start(options).await?;
        let _ = report.send(Ok(format!("http://{}", listening.address()?)));
        listening.serve_until(async { drop(stopped.await) }).await
    });
    // The tasks hold the data directory until they are dropped.
    runtime.shutdown_timeout(LONGEST_SHUTDOWN);
    result
}
