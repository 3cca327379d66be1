//! Starts the binary on a free port, and talks to it.

use std::io::{BufRead, BufReader};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::Duration;

use aws_sdk_cloudformation::config::retry::RetryConfig;
use aws_sdk_cloudformation::config::{BehaviorVersion, Credentials, Region};
use aws_sdk_cloudformation::{Client, Config};
use serde_json::Value;

pub struct Server {
    pub url: String,
    /// For the default account in us-east-1.
    pub cfn: Client,
    pub process: Child,
}

/// Guards against a hang, and says nothing of speed.
pub const DEADLINE: Duration = Duration::from_secs(300);
const BINARY: &str = env!("CARGO_BIN_EXE_cumulog");

/// It takes any status for an answer, and uses no proxy and follows no redirect.
pub fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0).build().into()
}

pub fn cumulog() -> Command {
    isolated(BINARY)
}

/// Each cap is the arguments of one `ulimit`.
#[cfg(unix)]
pub fn capped_cumulog(caps: &[&str]) -> Command {
    let caps: String = caps.iter().map(|cap| format!("ulimit {cap} && ")).collect();
    let mut command = isolated("sh");
    command.args(["-c", &format!(r#"{caps}exec "$0" "$@""#), BINARY]);
    command
}

fn isolated(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("RUST_LOG", "error");
    command
}

pub fn client(url: &str, access_key: &str, region: &str) -> Client {
    let config = Config::builder()
        .behavior_version(BehaviorVersion::latest())
        .http_client(aws_smithy_http_client::Builder::new().build_http())
        .endpoint_url(url)
        .region(Region::new(region.to_owned()))
        .credentials_provider(Credentials::new(access_key, "test", None, None, "test"))
        .retry_config(RetryConfig::disabled());
    Client::from_conf(config.build())
}

impl Server {
    pub fn start() -> Server {
        Server::with(&[])
    }

    pub fn with(flags: &[&str]) -> Server {
        Server::spawn(cumulog().args(["--port", "0"]).args(flags))
    }

    /// For any command that goes on to serve.
    pub fn spawn(command: &mut Command) -> Server {
        Server::try_spawn(command).expect("the server starts")
    }

    /// Gives the exit status if it does not start.
    pub fn try_spawn(command: &mut Command) -> Result<Server, ExitStatus> {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let url = lines.find_map(|line| Some(line.strip_prefix("cumulog is listening on ")?.to_owned()));
        let Some(url) = url else { return Err(process.wait().unwrap()) };
        Ok(Server { cfn: client(&url, "test", "us-east-1"), url, process })
    }

    /// As `kill -9` does.
    pub fn kill(mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// As Ctrl-C does.
    pub fn stop(mut self) {
        Command::new("sh").args(["-c", &format!("kill -INT {}", self.process.id())]).status().unwrap();
        assert!(self.process.wait().unwrap().success());
    }

    /// Runs a client command against this server.
    pub fn command(&self, arguments: &[&str]) -> Output {
        cumulog().args(arguments).env("CUMULOG_ENDPOINT", &self.url).output().unwrap()
    }

    /// The output of a client command that must succeed.
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments);
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The status and body of a plain HTTP request.
    pub fn http(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        self.http_with_bytes(method, path, headers, body.as_bytes())
    }

    pub fn http_with_bytes(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> (u16, String) {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        // In a debug build, clearing buffers of the usual size takes longer than most requests.
        let head = path.len() + headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>();
        let config = config.input_buffer_size(8192).output_buffer_size(8192 + head);
        let agent: ureq::Agent = config.timeout_recv_response(Some(DEADLINE)).build().into();
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut response = agent.run(request.body(body).unwrap()).unwrap();
        (response.status().as_u16(), response.body_mut().with_config().limit(u64::MAX).read_to_string().unwrap())
    }

    /// An unsigned request in the Query protocol, as curl would send it.
    pub fn query(&self, fields: &[(&str, &str)]) -> (u16, String) {
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.http("POST", "/", &[("content-type", "application/x-www-form-urlencoded")], &form)
    }

    /// The number of the last commit.
    pub fn head(&self) -> u64 {
        let health: Value = serde_json::from_str(&self.http("GET", "/_cumulog/health", &[], "").1).unwrap();
        health["commit"].as_u64().unwrap()
    }
}

impl Drop for Server {
    /// Every test ends by checking that the state is the fold of the log.
    fn drop(&mut self) {
        let is_running = !std::thread::panicking() && matches!(self.process.try_wait(), Ok(None));
        let verify = AssertUnwindSafe(|| self.http("GET", "/_cumulog/verify", &[], ""));
        let verdict = is_running.then(|| catch_unwind(verify));
        let _ = self.process.kill();
        let _ = self.process.wait();
        if let Some((status, body)) = verdict.map(Result::unwrap) {
            assert_eq!(status, 200, "{body}");
        }
    }
}
