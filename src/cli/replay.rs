use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;

use super::progress::{self, Measure};
use super::{output, serve};
use crate::history::recording::{Mismatch, Outcome, Replay, Replayed};
use crate::server::{self, ListenOptions, Listening};

#[derive(Args)]
pub struct ReplayCommand {
    /// What `--record` wrote
    file: PathBuf,

    /// Stop once request N has been answered
    #[arg(long, value_name = "N")]
    until: Option<usize>,

    /// Then serve the state that the replay has reached
    #[arg(long)]
    serve: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten, next_help_heading = "Options for --serve")]
    listen: ListenOptions,
}

#[derive(Serialize)]
struct Verdict<'a> {
    equal: bool,
    recorded: usize,
    replayed: usize,
    cut_off: bool,
    /// The first one whose answer differs.
    request: Option<&'a Replayed>,
    mismatches: &'a [Mismatch],
}

pub fn run(ReplayCommand { file, until, serve, json, listen }: ReplayCommand) -> Result<ExitCode> {
    serve::block_on(tracing::Level::WARN, async {
        let progress = progress::show("Reading", Measure::Time);
        let replay = Replay::open(&file)?;
        let (runtime, count) = (replay.runtime.clone(), replay.request_count());
        ensure!(until.is_none_or(|until| until <= count), "{} holds only {count} requests", file.display());
        progress::go_on(&progress, "Replaying", Measure::CountOf(until.unwrap_or(count) as u64));
        // As a task it shares a thread with the request that it is waiting for.
        let outcome = tokio::spawn(replay.run(server::routes(&runtime), until, move || progress.inc(1))).await??;
        let verdict = Verdict::of(&outcome);
        if json {
            output::json(&verdict)?
        } else {
            output::line(verdict.describe())?
        }
        if serve {
            serve::until_stopped(Listening::after_replay(&listen, runtime, &outcome.replayed)).await?;
        }
        Ok(if verdict.equal { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    })
}

impl Verdict<'_> {
    fn of(Outcome { recorded, replayed, mismatches, is_cut_off }: &Outcome) -> Verdict<'_> {
        let equal = mismatches.is_empty();
        let request = replayed.last().filter(|_| !equal);
        Verdict { equal, recorded: *recorded, replayed: replayed.len(), cut_off: *is_cut_off, request, mismatches }
    }

    fn describe(&self) -> String {
        let Some(Replayed { number, action, .. }) = self.request else {
            let note =
                if self.cut_off { " The recording is cut off, and was replayed as far as it is whole." } else { "" };
            return format!(
                "Replayed {} of {} requests, and every answer is equal.{note}",
                self.replayed, self.recorded
            );
        };
        let heading = format!("The answer to request {number} ({}) differs.", output::one_line(action));
        self.mismatches.iter().fold(heading, |text, Mismatch { part, recorded, replayed }| {
            let (recorded, replayed) = (output::one_line(recorded), output::one_line(replayed));
            format!("{text}\n  {part}\n    recorded: {recorded}\n    replayed: {replayed}")
        })
    }
}
