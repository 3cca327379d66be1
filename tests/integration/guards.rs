//! Origins, hosts and the admin token.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use ureq::http::{HeaderMap, Request};

use crate::harness::{Server, agent, client, cumulog};

const LIST: &str = "/?Action=ListStacks";
const OURS: [&str; 4] = ["/_cumulog/faults", "/_cumulog/log", "/_cumulog/snapshots/0/export", "/_cumulog/ui"];
const BEARER: (&str, &str) = ("authorization", "Bearer s3cret+/=");

fn send(url: &str, method: &str, path: &str, headers: &[(&str, &str)]) -> (u16, HeaderMap) {
    let request = Request::builder().method(method).uri(format!("{url}{path}"));
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let response = agent().run(request.body("").unwrap()).unwrap();
    (response.status().as_u16(), response.headers().clone())
}

fn get(server: &Server, path: &str, headers: &[(&str, &str)]) -> u16 {
    send(&server.url, "GET", path, headers).0
}

/// The whole answer to a request line and headers that no client library would send.
fn raw(url: &str, head: &str) -> String {
    let (mut connection, mut answer) = (TcpStream::connect(&url["http://".len()..]).unwrap(), String::new());
    write!(connection, "{head}\r\nConnection: close\r\n\r\n").unwrap();
    connection.read_to_string(&mut answer).unwrap();
    answer
}

/// It listens on every address, and is reached over loopback. End it with `stop`, which needs no token.
fn exposed(flags: &[&str]) -> Server {
    let mut server = Server::with(&[&["--host", "0.0.0.0", "--admin-token", "s3cret+/="], flags].concat());
    server.url = server.url.replace("0.0.0.0", "127.0.0.1");
    server.cfn = client(&server.url, "test", "us-east-1");
    server
}

#[test]
fn a_foreign_origin_is_refused_on_every_route() {
    let server = Server::start();
    let others = ["/", "/bucket/key", "/_cumulog/health", "/_cumulog/at/0/", "/_cumulog/signal/a/1", "/_cumulog/x"];
    let longer = format!("{}0", server.url);
    for origin in ["https://example.com", "null", "http://localhost:3000", "", &longer] {
        for (method, path) in OURS.iter().chain(&others).flat_map(|path| [("GET", path), ("PUT", path)]) {
            let (status, headers) = send(&server.url, method, path, &[("origin", origin)]);
            assert_eq!((status, headers.get("access-control-allow-origin")), (403, None), "{origin} {method} {path}");
        }
    }
    assert_eq!(server.head(), 0);
    assert_eq!(get(&server, LIST, &[("origin", &server.url)]), 200);
}

#[test]
fn a_name_that_was_pointed_at_the_server_is_no_origin_of_ours() {
    let headers = [("origin", "http://example.com:4566"), ("host", "example.com:4566")];
    assert_eq!(get(&Server::start(), LIST, &headers), 403);
    let server = exposed(&["--allow-host", "example.com"]);
    assert_eq!(get(&server, "/_cumulog/faults", &[headers[0], headers[1], BEARER]), 200);
    assert_eq!(get(&server, LIST, &[headers[0], ("host", "localhost:4566")]), 403);
    server.stop();
}

#[test]
fn an_image_on_a_foreign_page_cannot_call_an_action() {
    let server = Server::start();
    for (site, status) in [("cross-site", 403), ("same-site", 403), ("none", 200)] {
        assert_eq!(get(&server, LIST, &[("sec-fetch-site", site)]), status, "{site}");
    }
}

#[test]
fn an_allowed_origin_gets_cors() {
    let server = exposed(&["--allow-origin", "http://LocalHost:3000/,https://example.com:443"]);
    for origin in ["http://localhost:3000", "https://example.com"] {
        let asked = [("access-control-request-method", "PUT"), ("access-control-request-headers", "authorization")];
        let (status, headers) = send(&server.url, "OPTIONS", OURS[0], &[("origin", origin), asked[0], asked[1]]);
        assert_eq!(status, 204);
        assert_eq!(headers["access-control-allow-origin"], origin);
        assert_eq!(headers["access-control-allow-methods"], "PUT");
        assert_eq!(headers["access-control-allow-headers"], "authorization");
        for (path, expected) in [(LIST, 200), (OURS[0], 401)] {
            let (status, headers) = send(&server.url, "GET", path, &[("origin", origin)]);
            assert_eq!((status, headers["access-control-allow-origin"].to_str().unwrap()), (expected, origin));
        }
    }
    assert_eq!(get(&server, LIST, &[("origin", "http://localhost:3001")]), 403);
    server.stop();
}

#[test]
fn a_foreign_host_is_refused_on_every_route_of_every_listener() {
    let (on_loopback, beyond, library) = (Server::start(), exposed(&[]), cumulog::Server::start().unwrap());
    let others = [LIST, "/bucket", "/_cumulog/health", "/_cumulog/at/0/", "/_cumulog/signal/a/1", "/_cumulog/x"];
    for url in [&*on_loopback.url, &beyond.url, library.url()] {
        for (method, path) in OURS.iter().chain(&others).flat_map(|path| [("GET", path), ("PUT", path)]) {
            assert_eq!(send(url, method, path, &[("host", "example.com:4566"), BEARER]).0, 403, "{method} {path}");
        }
        for host in ["LOCALHOST", "[::1]:4566", "10.0.0.7", "cumulog:4566", "host.docker.internal"] {
            for path in [LIST, OURS[0]] {
                assert_eq!(send(url, "GET", path, &[("host", host), BEARER]).0, 200, "{host} {path}");
            }
        }
    }
    assert_eq!((on_loopback.head(), beyond.head()), (0, 0));
    beyond.stop();
}

#[test]
fn every_host_that_a_request_names_must_be_ours() {
    let server = Server::start();
    for (head, status) in [
        (format!("GET {LIST} HTTP/1.0"), "200"),
        (format!("GET http://localhost{LIST} HTTP/1.1\r\nHost: localhost"), "200"),
        (format!("GET http://example.com{LIST} HTTP/1.1\r\nHost: localhost"), "403"),
        (format!("GET http://localhost{LIST} HTTP/1.1\r\nHost: example.com"), "403"),
        (format!("GET {LIST} HTTP/1.1\r\nHost: localhost\r\nHost: example.com"), "403"),
    ] {
        let answer = raw(&server.url, &head);
        assert_eq!(answer.split(' ').nth(1), Some(status), "{head}");
        assert_eq!(answer.contains("--allow-host"), status == "403", "{head}");
    }
    let signed = "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/s3/aws4_request, SignedHeaders=host, Signature=0";
    let (_, body) = server.http("GET", "/", &[("host", "example.com"), ("authorization", signed)], "");
    assert!(body.contains("<Code>AccessDenied</Code>") && body.contains("--allow-host"), "{body}");
}

#[test]
fn a_recording_replays_whatever_host_it_holds_and_is_served_behind_the_guard() {
    let directory = tempfile::tempdir().unwrap();
    let recording = directory.path().join("session").display().to_string();
    let flags = ["--port", "0", "--record", &recording];
    let server = Server::spawn(cumulog().args(flags).env("CUMULOG_ALLOW_HOST", "a.example.com,b.example.com"));
    assert_eq!(send(&server.url, "PUT", "/", &[("host", "bucket.s3.b.example.com")]).0, 200);
    assert_eq!(get(&server, LIST, &[("host", "c.example.com")]), 403);
    server.stop();

    let replayed = Server::spawn(cumulog().args(["replay", &recording, "--serve", "--port", "0"]));
    assert_eq!(get(&replayed, "/", &[("host", "bucket.localhost")]), 200);
    assert_eq!(get(&replayed, "/", &[("host", "bucket.s3.b.example.com")]), 403);
}

#[test]
fn beyond_loopback_the_admin_api_and_the_past_need_the_token() {
    let server = exposed(&[]);
    for path in OURS.iter().chain(&["/_cumulog/at/0/?Action=ListStacks"]) {
        assert_eq!(get(&server, path, &[]), 401, "{path}");
        assert_eq!(get(&server, path, &[("authorization", "Bearer s3cret")]), 401, "{path}");
        assert_ne!(get(&server, path, &[BEARER]), 401, "{path}");
    }
    let at = ("x-cumulog-at", "0");
    assert_eq!(get(&server, LIST, &[at]), 401);
    assert_eq!(get(&server, LIST, &[at, ("x-cumulog-token", "s3cret+/=")]), 200);
    assert_eq!(get(&server, LIST, &[at, ("x-amz-security-token", "s3cret+/=")]), 200);
    assert_eq!((get(&server, LIST, &[]), get(&server, "/_cumulog/health", &[])), (200, 200));
    assert_eq!(server.http("PUT", "/_cumulog/signal/a/1", &[], r#"{"Status": "SUCCESS", "UniqueId": "1"}"#).0, 404);

    let refused = server.command(&["snapshot", "save", "one"]);
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("--admin-token"));
    server.run(&["snapshot", "save", "one", "--admin-token", "s3cret+/="]);
    assert_eq!(server.head(), 1);
    server.stop();
}

#[test]
fn a_token_is_made_and_printed_if_none_is_given() {
    let mut process = cumulog().args(["--host", "0.0.0.0", "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(process.stdout.take().unwrap()).lines().take(2);
    let words: Vec<_> = lines.map(|line| line.unwrap().rsplit(' ').next().unwrap().to_owned()).collect();
    let (url, bearer) = (words[0].replace("0.0.0.0", "127.0.0.1"), format!("Bearer {}", words[1]));
    let statuses = [&[][..], &[("authorization", &*bearer)]].map(|headers| send(&url, "GET", OURS[0], headers).0);
    process.kill().unwrap();
    process.wait().unwrap();
    assert_eq!(statuses, [401, 200]);
}

#[test]
fn no_recording_holds_the_token() {
    let directory = tempfile::tempdir().unwrap();
    let recording = directory.path().join("session").display().to_string();
    let server = exposed(&["--record", &recording]);
    let (status, headers) = send(&server.url, "GET", "/_cumulog/ui?q=a&token=s3cret%2B%2F%3D", &[]);
    assert_eq!((status, headers["location"].to_str().unwrap()), (303, "/_cumulog/ui?q=a"));
    let cookie = headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let carriers =
        [BEARER, ("cookie", cookie), ("x-cumulog-token", "s3cret+/="), ("x-amz-security-token", "s3cret+/=")];
    for carrier in carriers {
        assert_eq!(send(&server.url, "PUT", "/_cumulog/snapshots/one", &[carrier]).0, 200, "{carrier:?}");
    }
    assert_eq!(get(&server, "/?Action=ListStacks&X-Amz-Security-Token=s3cret%2B%2F%3D", &[]), 200);
    server.stop();

    let text = std::fs::read_to_string(&recording).unwrap();
    assert!(!text.contains("s3cret") && !text.contains(cookie));
    let replay = cumulog().args(["replay", &recording]).output().unwrap();
    assert!(String::from_utf8_lossy(&replay.stdout).contains("Replayed 5 of 5 requests, and every answer is equal"));
}

#[test]
fn misshapen_flags_are_refused() {
    let origins =
        ["*", "null", "localhost:3000", "http://a/b", "https://*.example.com"].map(|it| ["--allow-origin", it]);
    let hosts = ["", "*", "*.example.com", "http://example.com"].map(|it| ["--allow-host", it]);
    for flag in origins.into_iter().chain(hosts).chain([["--admin-token", ""], ["--admin-token", "a b"]]) {
        let output = cumulog().args(["--port", "0"]).args(flag).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{flag:?}");
    }
}
