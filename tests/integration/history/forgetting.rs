//! History that goes: past `--keep-history`, and in a compaction.

use super::*;

fn stage_at(server: &Server, position: &str) -> Option<String> {
    parameter(&format!("{}/_cumulog/at/{position}", server.url), "stage")
}

fn set_stages(server: &Server, count: usize) {
    (0..count).for_each(|_| assert_eq!(put_parameter(&server.url, "stage", &"x".repeat(4000)).unwrap(), 200));
}

#[test]
#[ignore = "slow"]
fn the_oldest_history_goes_by_itself_and_snapshots_stay() {
    let scratch = Scratch::new();
    let (recording, mut log) = (scratch.path("recording"), tempfile::tempfile().unwrap());
    let flags = ["--port", "0", "--keep-history", "1MiB", "--record", &recording];
    let server = Server::spawn(cumulog().args(flags).env("RUST_LOG", "info").stderr(log.try_clone().unwrap()));
    put_parameter(&server.url, "stage", "first").unwrap();
    put_object(&server, "code", b"saved");
    server.run(&["snapshot", "save", "early"]);
    put_object(&server, "code", b"present");
    set_stages(&server, 40);
    let branch = server.head().to_string();
    // The target of a restore stays for as long as the restore does.
    server.run(&["snapshot", "restore", "1"]);
    let restored = server.head().to_string();
    server.run(&["snapshot", "restore", &branch]);
    while stage_at(&server, "2").is_some() {
        set_stages(&server, 1);
    }
    assert_eq!(stage_at(&server, &restored).unwrap(), "first");
    assert_eq!(server.http("GET", "/_cumulog/verify", &[], "").0, 200);

    set_stages(&server, 200);
    let error = failure(server.command(&["snapshot", "restore", "1"]));
    assert!(error.contains("dropped when the history outgrew --keep-history"), "{error}");
    assert!(stage_at(&server, &(server.head() - 20).to_string()).is_some());
    assert_eq!(object(&server.url, "code").unwrap(), b"present");
    server.run(&["snapshot", "restore", "early"]);
    assert_eq!(object(&server.url, "code").unwrap(), b"saved");
    assert_eq!(server.http("GET", "/_cumulog/verify", &[], "").0, 200);
    server.stop();

    let mut lines = String::new();
    std::io::Seek::rewind(&mut log).and_then(|()| log.read_to_string(&mut lines)).unwrap();
    assert!(lines.contains("dropped the history before commit"));
    assert_replays_whole(&recording);
}

#[test]
fn objects_count_as_history_only_once_they_are_replaced() {
    let server = Server::with(&["--keep-history", "1MiB"]);
    put_object(&server, "large", &binary(3 << 20));
    put_object(&server, "other", &binary(2 << 20));
    assert_eq!(s3(&format!("{}/_cumulog/at/1", server.url), "HEAD", "/bucket", b"").0, 200);
    put_object(&server, "large", b"small");
    put_object(&server, "later", b"later");
    assert!(failure(server.command(&["snapshot", "restore", "2"])).contains("dropped"));
    assert!(object(&server.url, "other").unwrap() == binary(2 << 20));
}

#[test]
fn a_size_that_is_none_is_refused() {
    let output = cumulog().args(["--keep-history", "plenty"]).output().unwrap();
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("such as 200MiB"));
}

#[test]
#[ignore = "slow"]
fn snapshots_share_what_they_have_in_common() {
    let scratch = Scratch::new();
    let data = scratch.path("data");
    let server = Server::with(&["--data-dir", &data]);
    let template = json!({ "Resources": topics(10, &json!({})) }).to_string();
    create(&server, "app", QUEUE);
    // Two large branches, whose snapshots alternate.
    for branch in ["left", "right"] {
        server.run(&["snapshot", "restore", "1"]);
        (0..60).for_each(|number| create(&server, &format!("{branch}{number}"), &template));
        (0..60).for_each(|number| set_delay(&server, "app", &(number + 1).to_string()));
        server.run(&["snapshot", "save", &format!("{branch}-0")]);
    }
    server.run(&["compact"]);
    let mut portraits = Vec::new();
    for (round, branch) in (1..=10).flat_map(|round| [(round, "left"), (round, "right")]) {
        server.run(&["snapshot", "restore", &format!("{branch}-{}", round - 1)]);
        set_delay(&server, "app", &(100 + round).to_string());
        server.run(&["snapshot", "save", &format!("{branch}-{round}")]);
        portraits.push((format!("{branch}-{round}"), portrait(&server, "app")));
    }
    server.run(&["compact"]);
    server.kill();
    let baselines = files_under(format!("{data}/log-2"))
        .into_iter()
        .filter(|(path, _)| path.to_str().unwrap().contains("baseline-"));
    let mut sizes: Vec<_> = baselines.map(|(_, bytes)| bytes.len()).collect();
    sizes.sort();
    assert!(sizes[..20].iter().sum::<usize>() < sizes[20..].iter().sum(), "{sizes:?}");

    let server = Server::with(&["--data-dir", &data]);
    for (name, expected) in portraits.into_iter().rev() {
        server.run(&["snapshot", "restore", &name]);
        assert_eq!(portrait(&server, "app"), expected);
    }
}

#[test]
#[ignore = "slow"]
fn a_compaction_or_a_reset_takes_no_object_from_a_request_under_way() {
    let scratch = Scratch::new();
    let (data, recording, bytes) = (scratch.path("data"), scratch.path("recording"), binary(40 << 20));
    let server = Server::with(&["--data-dir", &data, "--record", &recording]);
    put_object(&server, "first", b"first");
    let mut upload = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let head = "PUT /bucket/slow HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\ncontent-length: 2";
    write!(upload, "{head}\r\nexpect: 100-continue\r\nauthorization: {}\r\n\r\n", signed_for("s3")).unwrap();
    upload.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    server.run(&["compact"]);
    let mut answer = String::new();
    upload.write_all(b"ab").and_then(|()| upload.read_to_string(&mut answer)).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
    server.run(&["compact"]);
    assert_eq!(object(&server.url, "slow").unwrap(), b"ab");
    server.stop();
    assert_replays_whole(&recording);

    let server = Server::with(&["--data-dir", &data]);
    put_object(&server, "large", &bytes);
    let download = agent().get(format!("{}/bucket/large", server.url)).header("authorization", signed_for("s3"));
    let mut download = download.call().unwrap();
    server.run(&["reset"]);
    assert!(download.body_mut().with_config().limit(u64::MAX).read_to_vec().unwrap() == bytes);
    server.run(&["compact"]);
    let objects = || std::fs::read_dir(format!("{data}/objects")).unwrap().count();
    (0..3000).take_while(|_| objects() > 0).for_each(|_| std::thread::sleep(Duration::from_millis(10)));
    assert_eq!(objects(), 0);
}
