//! What long commands draw on a terminal.

use std::fs::File;
use std::process::Stdio;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use super::*;

const ERASE_LINE: &str = "\r\x1b[2K";

/// Standard output and standard error together.
fn on_a_terminal(server: &Server, arguments: &[&str]) -> String {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut screen = File::from(openpt(flags).unwrap());
    unlockpt(&screen).unwrap();
    let terminal = || Stdio::from(ioctl_tiocgptpeer(&screen, flags).unwrap());
    let variables = [("CUMULOG_ENDPOINT", &*server.url), ("TERM", "xterm")];
    let mut process = cumulog().args(arguments).envs(variables).stdout(terminal()).stderr(terminal()).spawn().unwrap();
    let mut drawn = Vec::new();
    // A terminal that nobody holds any more ends in an error.
    let _ = screen.read_to_end(&mut drawn);
    assert!(process.wait().unwrap().success());
    String::from_utf8(drawn).unwrap()
}

#[test]
fn each_part_is_shown_and_only_the_result_stays() {
    let scratch = Scratch::new();
    let (recording, export) = (scratch.path("session.jsonl"), scratch.path("export"));
    let server = Server::with(&["--record", &recording]);
    create(&server, "app", QUEUE);
    let cases: [(&[&str], &[&str], &str); 4] = [
        (&["snapshot", "export", "1", &export], &["Exporting", "Checking", "Saving"], "Exported"),
        (&["snapshot", "import", "again", &export], &["Checking", "Sending", "Importing"], "Imported"),
        (&["compact"], &["Compacting"], "Dropped"),
        (&["replay", &recording], &["Reading", "Replaying"], "Replayed"),
    ];
    for (arguments, parts, result) in cases {
        let drawn = on_a_terminal(&server, arguments);
        let (progress, left) = drawn.rsplit_once(ERASE_LINE).unwrap();
        let mut shown: Vec<_> = progress.split(ERASE_LINE).filter_map(|frame| frame.split(' ').nth(1)).collect();
        shown.dedup();
        assert_eq!(shown, parts, "{drawn:?}");
        assert!(!progress.contains('\n') && left.starts_with(result), "{drawn:?}");
        assert_eq!(server.command(arguments).stderr, b"");
    }
}
