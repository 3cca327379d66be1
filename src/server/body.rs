//! Reads a request's body into memory. An upload's and an import's are streamed instead.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use futures_util::StreamExt;
use tokio::sync::Semaphore;

use crate::engine::Refusal;

const PATIENCE: Duration = Duration::from_secs(120);
const LARGEST: usize = 8 << 20;
/// Only so many bodies above this size are read at once.
const LARGE: u64 = 256 << 10;
static LARGE_BODIES: Semaphore = Semaphore::const_new(32);

#[derive(Debug)]
pub struct Unread {
    pub status: StatusCode,
    pub refusal: Refusal,
}

impl Unread {
    fn new(status: StatusCode, code: &'static str, problem: &str) -> Unread {
        Unread { status, refusal: Refusal::new(code, format!("The request's body {problem}.")) }
    }
}

pub async fn read(body: Body) -> Result<Bytes, Unread> {
    read_within(PATIENCE, &LARGE_BODIES, body).await
}

async fn read_within(patience: Duration, turns: &Semaphore, body: Body) -> Result<Bytes, Unread> {
    let read = async {
        let is_large = body.size_hint().upper().is_none_or(|size| size > LARGE);
        let _turn = if is_large { turns.acquire().await.ok() } else { None };
        collect(body).await
    };
    tokio::time::timeout(patience, read).await.unwrap_or_else(|_| {
        Err(Unread::new(StatusCode::REQUEST_TIMEOUT, "RequestTimeout", &format!("did not arrive within {patience:?}")))
    })
}

async fn collect(body: Body) -> Result<Bytes, Unread> {
    let announced = body.size_hint().lower().min(LARGE);
    let (mut frames, mut bytes) = (body.into_data_stream(), Vec::with_capacity(announced as usize));
    while let Some(frame) = frames.next().await {
        let frame = frame.map_err(|_| Unread::new(StatusCode::BAD_REQUEST, "IncompleteBody", "is cut off"))?;
        if bytes.len() + frame.len() > LARGEST {
            let problem = format!("is longer than {LARGEST} bytes");
            return Err(Unread::new(StatusCode::PAYLOAD_TOO_LARGE, "RequestEntityTooLarge", &problem));
        }
        bytes.extend_from_slice(&frame);
    }
    Ok(bytes.into())
}

/// A body that begins and never goes on.
#[cfg(test)]
pub fn stalled() -> Body {
    use futures_util::stream;
    Body::from_stream(stream::iter([Ok::<_, std::io::Error>("Action=")]).chain(stream::pending()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const BRIEFLY: Duration = Duration::from_millis(10);

    #[tokio::test]
    async fn a_stalled_body_is_given_up_and_frees_its_turn() {
        let turns = Semaphore::new(1);
        let unread = read_within(BRIEFLY, &turns, stalled()).await.unwrap_err();
        assert_eq!(unread.status, StatusCode::REQUEST_TIMEOUT);
        assert_eq!(unread.refusal.message, "The request's body did not arrive within 10ms.");
        assert_eq!(turns.available_permits(), 1);
    }

    #[tokio::test]
    async fn only_large_bodies_wait_for_a_turn() {
        let (none_free, of_size) = (Semaphore::new(0), |size| Body::from(vec![0; size as usize]));
        assert!(read_within(PATIENCE, &none_free, of_size(LARGE)).await.is_ok());
        assert!(read_within(BRIEFLY, &none_free, of_size(LARGE + 1)).await.is_err());
    }
}
