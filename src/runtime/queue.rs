//! Gets each job to the writer, one at a time and in the order in which they come.
//!
//! Waking the writer's thread, and being woken by it, is a large part of a small deploy. So where there is no flush to
//! wait for, a worker that finds the writer idle does the job itself, once tokio has handed its other tasks on.

use std::cell::Cell;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::{io, thread};

use tokio::sync::oneshot;

use super::writer::{Job, Writer};

/// Every thread that decides has a stack of this size. The deepest values in the deepest nested stack take 1.7 MiB in a debug build.
pub const STACK_BYTES: usize = 4 << 20;
/// This many waiting jobs may share one flush.
const LARGEST_BATCH: usize = 128;

thread_local! {
    static MAY_DECIDE: Cell<bool> = const { Cell::new(false) };
}

/// Builds a tokio runtime whose workers may stand in for the writer's thread. Those of any other tokio runtime always queue.
pub fn workers(most: usize) -> tokio::runtime::Builder {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(cores.min(most)).thread_stack_size(STACK_BYTES);
    builder.on_thread_start(|| MAY_DECIDE.set(true)).enable_all();
    builder
}

/// Does slow work that leads up to a decision, while other requests are served. The result is `None` after a panic.
///
/// A worker does it itself, so that the decision finds the result in the cache of its own core. Only one does so at a
/// time, since each needs a thread of the bounded pool to take over its other tasks.
pub async fn prepare<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    static IN_PLACE: Mutex<()> = Mutex::new(());
    if MAY_DECIDE.get()
        && let Ok(_only_one) = IN_PLACE.try_lock()
    {
        return tokio::task::block_in_place(|| catch_unwind(AssertUnwindSafe(work)).ok());
    }
    tokio::task::spawn_blocking(work).await.ok()
}

#[derive(Clone)]
pub(super) struct WriterQueue {
    shared: Arc<SharedWriter>,
    sender: mpsc::Sender<Message>,
}

/// The writer, which its own thread and the workers take turns to use.
struct SharedWriter {
    /// It is empty once the writer has stopped.
    writer: Mutex<Option<Writer>>,
    /// This many messages are sent and not yet taken up. No job may overtake them.
    waiting: AtomicUsize,
    is_in_memory: bool,
}

enum Message {
    Do(Job),
    TimerMoved,
    Stop(oneshot::Sender<()>),
}

impl WriterQueue {
    pub fn start(writer: Writer) -> io::Result<WriterQueue> {
        let is_in_memory = writer.head.is_in_memory();
        let shared =
            Arc::new(SharedWriter { writer: Mutex::new(Some(writer)), waiting: AtomicUsize::new(0), is_in_memory });
        let (sender, messages) = mpsc::channel();
        let queue = WriterQueue { shared: shared.clone(), sender };
        thread::Builder::new().name("writer".into()).stack_size(STACK_BYTES).spawn(move || shared.run(&messages))?;
        Ok(queue)
    }

    /// A writer that has stopped drops the job.
    pub fn push(&self, job: Job) {
        if self.shared.is_in_memory
            && MAY_DECIDE.get()
            && let Ok(mut idle) = self.shared.writer.try_lock()
            && self.shared.waiting.load(Ordering::Acquire) == 0
            && let Some(writer) = idle.as_mut()
        {
            let timer = writer.next_timer();
            tokio::task::block_in_place(|| writer.do_round([job]));
            if writer.next_timer() != timer {
                self.send(Message::TimerMoved);
            }
        } else {
            self.send(Message::Do(job));
        }
    }

    /// Returns once every queued job is flushed and the writer has ended.
    pub async fn close(&self) {
        let (stopped, wait) = oneshot::channel();
        self.send(Message::Stop(stopped));
        let _ = wait.await;
    }

    fn send(&self, message: Message) {
        self.shared.waiting.fetch_add(1, Ordering::AcqRel);
        drop(self.sender.send(message));
    }
}

impl SharedWriter {
    /// The writer's thread fires the timers, and does the jobs that no worker did itself.
    fn run(&self, messages: &Receiver<Message>) -> Option<()> {
        // In memory there is no flush to share, and a reply should not wait for the jobs behind it.
        let batch = if self.is_in_memory { 1 } else { LARGEST_BATCH };
        let mut sleep = self.with_writer(|writer| {
            writer.head.checkpoint_if_due();
            writer.time_to_sleep()
        })?;
        let mut stopping = Vec::new();
        while stopping.is_empty() {
            let first = match messages.recv_timeout(sleep) {
                Err(RecvTimeoutError::Disconnected) => return None,
                received => received.ok(),
            };
            let jobs = first.into_iter().chain(messages.try_iter()).take(batch).filter_map(|message| {
                self.waiting.fetch_sub(1, Ordering::AcqRel);
                match message {
                    Message::Do(job) => return Some(job),
                    Message::TimerMoved => {}
                    Message::Stop(sender) => stopping.push(sender),
                }
                None
            });
            sleep = self.with_writer(|writer| {
                writer.do_round(jobs);
                writer.time_to_sleep()
            })?;
        }
        self.writer.lock().ok()?.take().map(Writer::close)
    }

    fn with_writer<T>(&self, work: impl FnOnce(&mut Writer) -> T) -> Option<T> {
        self.writer.lock().ok()?.as_mut().map(work)
    }
}
