//! Writes that are about the history itself. Each is one commit.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::writer::{Draft, Writer};
use super::{NO_SUCH_POSITION, Requester, Runtime, Turn, refusal_of, unreadable};
use crate::engine::{Refusal, Tx, operation};
use crate::events::*;
use crate::log::{Landmark, Position, SnapshotName, Staged};
use crate::state::State;

#[derive(strum::IntoStaticStr)]
pub enum Amendment {
    /// A name that is taken moves.
    SaveSnapshot(SnapshotName),
    DeleteSnapshot(SnapshotName),
    Restore(Position),
    /// The state becomes the present one, and a snapshot.
    ImportSnapshot {
        name: SnapshotName,
        state: Box<State>,
        objects: Vec<Arc<Staged>>,
    },
    Compact,
    Reset,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Amended {
    pub commit: CommitNumber,
    /// The commit before it. Restoring that undoes a restore or an import.
    pub previous: CommitNumber,
}

impl Runtime {
    pub async fn amend(&self, amendment: Amendment) -> Result<Amended, Refusal> {
        // After a start this can be a long fold, which is better done here than on the writer.
        if let Amendment::Restore(position) = &amendment {
            let _ = self.state_at(position).await;
        }
        let requester = Requester::own(self.new_request_id(), (&amendment).into());
        self.submit(move |writer, turn| writer.amend(turn, requester, amendment)).await?
    }
}

impl Writer {
    fn amend(&mut self, turn: Turn, requester: Requester, amendment: Amendment) -> Result<Amended, Refusal> {
        use HistoryEvent::*;
        self.check_storage()?;
        let (present, previous) = (self.head.state.clone(), self.head.head());
        let draft = |writer: &Writer, basis: &State, decide: &dyn Fn(&mut Tx)| {
            let decide = |tx: &mut Tx| {
                decide(tx);
                Ok(())
            };
            writer.draft(turn, requester, basis, &[], decide).map(|((), draft)| draft).map_err(refusal_of)
        };
        let draft = match amendment {
            Amendment::SaveSnapshot(name) => {
                draft(self, &present, &|tx| emit(tx, SnapshotSaved { name: name.0.clone() }))?
            }
            Amendment::DeleteSnapshot(name) => {
                self.find(&Position::Snapshot(name.clone()))?;
                draft(self, &present, &|tx| emit(tx, SnapshotDeleted { name: name.0.clone() }))?
            }
            Amendment::Restore(position) => {
                let target = self.head.state_at(self.find(&position)?).map_err(unreadable)?;
                self.head.keep(&target);
                self.shared.note_visit(&target);
                let snapshot = if let Position::Snapshot(name) = position { Some(name.0) } else { None };
                draft(self, &target, &|tx| {
                    emit(tx, StateRestored { snapshot: snapshot.clone() });
                    catch_up(tx);
                })?
            }
            Amendment::ImportSnapshot { name, state, objects } => {
                let baseline = Arc::new(State { commit: CommitNumber(0), ..*state });
                let draft = draft(self, &baseline, &|tx| {
                    emit(tx, BaselineLoaded);
                    catch_up(tx);
                    emit(tx, SnapshotSaved { name: name.0.clone() });
                })?;
                let kept = objects.iter().try_for_each(|object| self.shared.environment.blobs.keep(object));
                kept.map_err(|error| Refusal::new(Refusal::INTERNAL, format!("Cannot store its objects: {error}")))?;
                let stored = self.head.put_baseline(draft.commit.number, &baseline);
                self.note_storage(stored)?;
                draft
            }
            Amendment::Compact => {
                let landmarks = self.head.landmarks().map_err(unreadable)?;
                let kept: Box<[_]> = landmarks.iter().map(|landmark| landmark.state.commit).collect();
                let present = landmarks.last().map_or(&present, |landmark| &landmark.state);
                let draft = draft(self, present, &|tx| emit(tx, HistoryCompacted { kept: kept.clone() }))?;
                return self.replace_log(&landmarks, draft).map(|commit| Amended { commit, previous });
            }
            Amendment::Reset => {
                let draft = draft(self, &State::default(), &|tx| emit(tx, ServerReset))?;
                return self.replace_log(&[], draft).map(|commit| Amended { commit, previous });
            }
        };
        self.append(draft)?;
        Ok(Amended { commit: self.head.head(), previous })
    }

    fn find(&self, position: &Position) -> Result<CommitNumber, Refusal> {
        self.head.find(position).map_err(|reason| Refusal::new(NO_SUCH_POSITION, reason))
    }

    fn replace_log(&mut self, landmarks: &[Landmark], last: Draft) -> Result<CommitNumber, Refusal> {
        let rebuilt = self.head.rebuilt(landmarks, last.commit.number);
        self.head = self.note_storage(rebuilt)?;
        self.append(last)?;
        // No object may go until the log that names it has.
        self.publish()?;
        let wanted = landmarks.iter().flat_map(|landmark| landmark.state.contents.blobs()).collect();
        if let Err(error) = self.shared.environment.blobs.retain(&wanted) {
            tracing::warn!("cannot free the objects that are no longer used: {error}");
        }
        Ok(self.head.head())
    }
}

/// Lets a state from another time go on as if none had passed.
fn catch_up(tx: &mut Tx) {
    tx.emit(tx.state().shift_to(tx.now));
    operation::resend_calls(tx);
}

fn emit(tx: &mut Tx, event: HistoryEvent) {
    tx.emit(Event::History(event));
}
