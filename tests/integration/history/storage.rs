//! The data directory.

use std::fs;
use std::sync::mpsc;

use super::*;

fn flip(path: impl AsRef<Path>, index: usize) {
    let mut bytes = fs::read(&path).unwrap();
    bytes[index] ^= 0x10;
    fs::write(path, bytes).unwrap();
}

#[test]
fn reads_are_the_same_after_a_kill_a_stop_and_a_compaction() {
    let scratch = Scratch::new();
    let data = scratch.path("data");
    let start = || Server::with(&["--data-dir", &data]);
    let server = start();
    assert_private(&data);
    create(&server, "app", QUEUE);
    server.run(&["snapshot", "save", "first"]);
    let first = portrait(&server, "app");
    set_delay(&server, "app", "5");
    put_object(&server, "code", b"unused");
    put_object(&server, "code", b"present");
    let look =
        |server: &Server| (portrait(server, "app"), object(&server.url, "code"), server.run(&["snapshot", "list"]));
    let present = look(&server);

    server.kill();
    let server = start();
    assert_eq!(look(&server), present);
    server.run(&["compact"]);
    assert_eq!(files_under(format!("{data}/objects")).len(), 1);
    server.stop();
    let server = start();
    assert_eq!(look(&server), present);
    server.run(&["snapshot", "restore", "first"]);
    server.kill();
    let server = start();
    assert_eq!(portrait(&server, "app"), first);

    server.run(&["reset"]);
    server.stop();
    assert!(files_under(&data).iter().all(|(_, bytes)| !bytes.windows(5).any(|window| window == b"Queue")));
    assert_eq!(status(&start(), "app"), None);
}

#[test]
fn kills_under_writes_and_compactions_lose_no_answered_write() {
    let scratch = Scratch::new();
    let flags = ["--data-dir", &scratch.path("data")];
    let mut answered: Vec<String> = Vec::new();
    for round in 0..6 {
        let server = Server::with(&flags);
        answered.iter().for_each(|name| assert_eq!(parameter(&server.url, name).as_ref(), Some(name)));
        let (url, (answers, names)) = (&server.url.clone(), mpsc::channel());
        std::thread::scope(|scope| {
            scope.spawn(|| while send(&format!("{url}/_cumulog/compact"), "POST", &[], b"").is_ok() {});
            for writer in 0..3 {
                let answers = answers.clone();
                scope.spawn(move || {
                    for name in (0..).map(|count| format!("p{round}-{writer}-{count}")) {
                        let Ok(status) = put_parameter(url, &name, &name) else { return };
                        answers.send((status, name)).unwrap();
                    }
                });
            }
            drop(answers);
            let before: Vec<_> = names.iter().take(10 + round).collect();
            server.kill();
            for (status, name) in before.into_iter().chain(names) {
                assert_eq!(status, 200);
                answered.push(name);
            }
        });
    }
}

#[test]
fn a_compaction_that_was_killed_halfway_never_happened() {
    let scratch = Scratch::new();
    let (data, compacted) = (scratch.path("data"), scratch.path("compacted"));
    let server = Server::with(&["--data-dir", &data]);
    create(&server, "app", QUEUE);
    set_delay(&server, "app", "5");
    server.stop();
    copy_directory(&data, &compacted);
    let server = Server::with(&["--data-dir", &compacted]);
    server.run(&["compact"]);
    server.stop();
    copy_directory(format!("{compacted}/log-3"), format!("{data}/log-3"));
    let drafts = ["", "log-0", "objects"].map(|place| Path::new(&data).join(place).join(".cumulog-draft-x"));
    drafts.iter().for_each(|draft| fs::write(draft, "half").unwrap());

    let server = Server::with(&["--data-dir", &data]);
    assert!(!Path::new(&data).join("log-3").exists() && !drafts.iter().any(|draft| draft.exists()));
    server.run(&["snapshot", "restore", "1"]);
    assert_eq!(status(&server, "app").unwrap(), "CREATE_COMPLETE");
}

#[test]
fn a_directory_that_cannot_be_used_is_named_and_left_alone() {
    let scratch = Scratch::new();
    let data = scratch.path("data");
    let assert_refused = |cause: &str| {
        let error = refusal_to_start(&["--data-dir", &data]);
        assert!(error.contains(&data) && error.contains(cause), "{error}");
    };
    fs::create_dir(&data).unwrap();
    fs::write(format!("{data}/notes.txt"), "mine").unwrap();
    assert_refused("not cumulog's");
    assert_eq!(files_under(&data).len(), 1);
    fs::remove_file(format!("{data}/notes.txt")).unwrap();

    let server = Server::with(&["--data-dir", &data]);
    assert_refused("another process is using it");
    create(&server, "app", QUEUE);
    server.run(&["compact"]);
    server.stop();
    for (file, text, cause) in [
        ("FORMAT", "cumulog 99\n", "format 99"),
        ("CURRENT", "7\n", "log-7 is missing"),
        ("CURRENT", "", "log-0 is missing"),
        ("HEAD", "9\n", "commit 9 was answered"),
        ("log-2/baseline-1", "cumulog snapshot 1\n", "baseline-1: it is cut off"),
    ] {
        let path = format!("{data}/{file}");
        let whole = fs::read(&path).unwrap();
        fs::write(&path, text).unwrap();
        assert_refused(cause);
        fs::write(&path, whole).unwrap();
    }
    assert_eq!(status(&Server::with(&["--data-dir", &data]), "app").unwrap(), "CREATE_COMPLETE");
}

#[test]
fn a_flipped_byte_in_a_commit_is_noticed() {
    let scratch = Scratch::new();
    let data = scratch.path("data");
    let server = Server::with(&["--data-dir", &data]);
    let values: Vec<_> = (0..30).map(|index| format!("value-{index:02}")).collect();
    values.iter().for_each(|value| assert_eq!(put_parameter(&server.url, "stage", value).unwrap(), 200));
    server.kill();
    let stored = fs::read(format!("{data}/log-0/commits/db")).unwrap();
    let mut refusals = 0;
    for value in values.iter().step_by(7).chain(values.last()) {
        let copy = scratch.path(value);
        copy_directory(&data, &copy);
        // sled keeps stale copies of a page, in which damage does no harm. So every copy is damaged.
        let places = stored.windows(value.len()).enumerate().filter(|(_, window)| *window == value.as_bytes());
        places.for_each(|(index, _)| flip(format!("{copy}/log-0/commits/db"), index));
        let error = refusal_to_start(&["--data-dir", &copy]);
        refusals += usize::from(error.contains(&copy) && error.contains("damaged"));
    }
    assert_eq!(refusals, 6);
}

#[test]
fn a_checkpoint_is_only_a_cache() {
    let scratch = Scratch::new();
    let (data, checkpoint) = (scratch.path("data"), scratch.path("data/log-0/checkpoint"));
    let start = || Server::with(&["--data-dir", &data]);
    let server = start();
    let topics = (0..300).map(|index| (format!("Topic{index}"), json!({ "Type": "AWS::SNS::Topic" })));
    let template = json!({ "Resources": Value::from_iter(topics) }).to_string();
    create(&server, "first", &template);
    server.run(&["snapshot", "save", "first"]);
    create(&server, "second", &template);
    let second = portrait(&server, "second");
    server.stop();

    let server = start();
    assert_eq!(portrait(&server, "second"), second);
    server.run(&["snapshot", "restore", "first"]);
    server.kill();
    assert_eq!(status(&start(), "second"), None);
    flip(&checkpoint, 5000);
    let server = start();
    server.run(&["snapshot", "restore", "3"]);
    assert_eq!(portrait(&server, "second"), second);
    server.stop();
    // Up to the end of its first part, which is whole in itself and lacks the stacks.
    let bytes = fs::read(&checkpoint).unwrap();
    let parts = bytes.iter().position(|byte| *byte == b'\n').unwrap() + 1;
    let length = u64::from_be_bytes(*bytes[parts..].first_chunk().unwrap()) as usize;
    fs::write(&checkpoint, &bytes[..parts + 8 + length]).unwrap();
    assert_eq!(portrait(&start(), "second"), second);
}

/// A limit on the size of files stands in for a full disk.
#[cfg(unix)]
#[test]
fn after_a_storage_error_writes_are_refused_and_reads_go_on() {
    for flag in ["--data-dir", "--record"] {
        let scratch = Scratch::new();
        let path = scratch.path("full");
        let script = r#"trap '' XFSZ; ulimit -f 2048; exec "$@" 2>/dev/null"#;
        let arguments = ["-c", script, "sh", env!("CARGO_BIN_EXE_cumulog"), "--port", "0", flag, &path];
        let server = Server::spawn(std::process::Command::new("/bin/sh").env_clear().args(arguments));
        let value = |count: usize| format!("{count:04}").repeat(1000);
        let answered =
            (0..5000).take_while(|count| put_parameter(&server.url, "stage", &value(*count)).unwrap() == 200);
        let last = value(answered.last().unwrap());

        let error = failure(server.command(&["snapshot", "save", "late"]));
        assert!(error.contains(&path) && error.contains("Writes are refused"), "{error}");
        assert_eq!(parameter(&server.url, "stage").unwrap(), last);
        server.kill();
        if flag == "--data-dir" {
            assert!(parameter(&Server::with(&[flag, &path]).url, "stage").unwrap() >= last);
        }
    }
}
