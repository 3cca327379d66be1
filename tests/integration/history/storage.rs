//! The data directory.

use std::fs;
use std::sync::mpsc;

use super::*;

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
#[ignore = "slow"]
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
    copy_directory(format!("{compacted}/log-1"), format!("{data}/log-1"));
    fs::write(format!("{data}/log-1/disposable"), "log-1\n").unwrap();
    let drafts = ["", "log-0", "objects"].map(|place| Path::new(&data).join(place).join(".cumulog-draft-x"));
    drafts.iter().for_each(|draft| fs::write(draft, "half").unwrap());

    let server = Server::with(&["--data-dir", &data]);
    assert!(!Path::new(&data).join("log-1").exists() && !drafts.iter().any(|draft| draft.exists()));
    server.run(&["snapshot", "restore", "1"]);
    assert_eq!(status(&server, "app").unwrap(), "CREATE_COMPLETE");
}

#[test]
fn a_users_files_outlast_starts_compactions_and_resets() {
    let scratch = Scratch::new();
    let data = scratch.path("data");
    let server = Server::with(&["--data-dir", &data]);
    put_object(&server, "code", b"code");
    server.stop();
    let copies = ["log-0.bak", "log-1", "log-20260101", "log-00"].map(|name| format!("{data}/{name}"));
    copies.iter().for_each(|copy| copy_directory(format!("{data}/log-0"), copy));
    let strays = ["notes", "log-0/notes", "log-0/baseline-1.old", &format!("objects/{}", "AB".repeat(32))];
    let strays = strays.map(|name| format!("{data}/{name}"));
    strays.iter().for_each(|path| fs::write(path, "mine").unwrap());
    let look = || copies.iter().chain(&strays).map(files_under).collect::<Vec<_>>();
    let mine = look();

    for command in ["compact", "reset", "compact"] {
        let server = Server::with(&["--data-dir", &data]);
        server.run(&[command]);
        server.stop();
        assert!(look() == mine, "after {command}");
    }
    assert!(!Path::new(&format!("{data}/log-0/journal")).exists());
}

#[test]
fn a_directory_that_is_not_free_is_named_and_left_alone() {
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
    server.stop();
    fs::write(format!("{data}/FORMAT"), "cumulog 99\n").unwrap();
    assert_refused("format 99");
}

#[test]
#[ignore = "slow"]
fn the_past_is_read_from_disk_once_memory_has_let_it_go() {
    let scratch = Scratch::new();
    let server = Server::with(&["--data-dir", &scratch.path("data")]);
    server.run(&["snapshot", "save", "empty"]);
    for round in 0..60 {
        let description = format!("{round}").repeat(10_000);
        let topics = topics(40, &json!({ "KmsMasterKeyId": { "Fn::FindInMap": ["Text", "Long", "Value"] } }));
        let template = json!({ "Mappings": { "Text": { "Long": { "Value": description } } }, "Resources": topics });
        create(&server, &format!("s{round}"), &template.to_string());
        act(&server, "DeleteStack", &format!("s{round}"), &[]);
    }
    for round in [0, 59, 30] {
        server.run(&["snapshot", "restore", &(2 + 2 * round).to_string()]);
        assert_eq!(status(&server, &format!("s{round}")).unwrap(), "CREATE_COMPLETE");
    }
}

#[test]
fn a_checkpoint_is_only_a_cache() {
    let scratch = Scratch::new();
    let data = scratch.path("data");
    let checkpoint = || {
        let files = files_under(format!("{data}/log-0")).into_iter().map(|(path, _)| path);
        files.into_iter().find(|path| path.file_name().unwrap().to_str().unwrap().starts_with("checkpoint-")).unwrap()
    };
    let start = || Server::with(&["--data-dir", &data]);
    let server = start();
    let template = json!({ "Resources": topics(300, &json!({})) }).to_string();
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
    flip(checkpoint(), 5000);
    let server = start();
    server.run(&["snapshot", "restore", "3"]);
    assert_eq!(portrait(&server, "second"), second);
    server.stop();
    // Up to the end of its first part, which is whole in itself and lacks the stacks.
    let bytes = fs::read(checkpoint()).unwrap();
    let parts = bytes.iter().position(|byte| *byte == b'\n').unwrap() + 1;
    let length = u64::from_be_bytes(*bytes[parts..].first_chunk().unwrap()) as usize;
    fs::write(checkpoint(), &bytes[..parts + 8 + length]).unwrap();
    assert_eq!(portrait(&start(), "second"), second);
}
