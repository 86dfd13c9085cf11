//! A fast provider, nginx as the proxy to compare with, and wrk to load either.

use std::fs;

use countersign_demo::fixture;
use serde_json::Value;

use crate::support::{Desktop, Output, Process, eventually};

/// A list of deployments, in which the mask finds nothing.
pub const LIST: &str = "/v6/deployments?limit=3";
/// A project with deploy hooks, bypass keys and variables, which the mask must rewrite.
pub const PROJECT: &str = "/v9/projects/checkout";
// The run has a network of its own, so these ports are free.
pub const PROVIDER: &str = "http://127.0.0.1:8101";
pub const NGINX: &str = "http://127.0.0.1:8102";
/// Two processes on one port, as the gateway has two threads.
pub const NGINX_PAIR: &str = "http://127.0.0.1:8103";

const REPLY_SIZE: usize = 2048;

/// The app signed in to a provider that answers two routes from memory and relays the rest.
pub struct Stage {
    pub desktop: Desktop,
    pub gateway: String,
    pass: String,
    _servers: [Process; 4],
}

pub struct Outcome {
    pub requests: f64,
    pub per_second: f64,
    pub median_microseconds: f64,
}

impl Stage {
    pub async fn set() -> Self {
        let desktop = Desktop::start().await;
        let (stand_in, token) = (desktop.providers.vercel_url(), desktop.providers.vercel_token());
        let mut list = fetch(&desktop, "/v6/deployments?app=storefront&limit=1").await;
        list["padding"] = "x".repeat(REPLY_SIZE.saturating_sub(list.to_string().len() + 13)).into();
        let project = fetch(&desktop, PROJECT).await;
        let mut routes = String::new();
        let project_by_id = format!("/v9/projects/{}", fixture::CHECKOUT);
        let fixed = [("/v6/deployments", &list), (PROJECT, &project), (&project_by_id, &project)];
        for (index, (path, reply)) in fixed.into_iter().enumerate() {
            let file = desktop.path(&format!("tmp/{index}.json"));
            fs::write(&file, reply.to_string()).unwrap();
            routes += &format!("location = {path} {{ alias {}; }}\n", file.display());
        }

        let provider = format!(
            "access_log off; open_file_cache max=8; default_type application/json; etag off;
             server {{ listen 127.0.0.1:8101; {routes}
               location / {{ proxy_pass {stand_in}; proxy_http_version 1.1; proxy_buffering off; }} }}"
        );
        let proxy = |port| {
            format!(
                "access_log {};
                 upstream provider {{ server 127.0.0.1:8101; keepalive 64; keepalive_requests 100000000; }}
                 server {{ listen 127.0.0.1:{port} reuseport;
                   location / {{ proxy_pass http://provider; proxy_http_version 1.1;
                     proxy_set_header Connection ''; proxy_set_header Authorization 'Bearer {token}'; }} }}",
                desktop.path("tmp/access.log").display()
            )
        };
        let servers = [
            ("provider", provider),
            ("alone", proxy(8102)),
            ("first", proxy(8103)),
            ("second", proxy(8103)),
        ];
        let servers = servers.map(|(name, http)| nginx(&desktop, name, &http));
        eventually("nginx", async || {
            reqwest::get(format!("{NGINX}{LIST}")).await.ok()?.error_for_status().ok()
        })
        .await;

        desktop.start_app().await;
        let login = ["login", "vercel", "--with-token", "--team", "acme", "--api-url", PROVIDER];
        desktop
            .run_with_input(&[&login[..], &["--reads-per-minute", "100000000"]].concat(), token)
            .await
            .ok();
        let pass = desktop.json(&["pass", "vercel"]).await;
        let text = |field: &str| pass[field].as_str().unwrap().to_owned();
        Self { gateway: text("url"), pass: text("token"), desktop, _servers: servers }
    }

    /// Loads an address with one wrk thread. Any reply but a success fails the run.
    pub async fn load(&self, address: &str, path: &str, connections: u32, seconds: u32) -> Outcome {
        let script = self.desktop.path("tmp/report.lua");
        let report = r#"function done(run, latency)
            local e = run.errors
            print(string.format("\n[%d, %d, %d, %d]", run.requests, run.duration,
                latency:percentile(50), e.connect + e.read + e.write + e.status + e.timeout))
        end"#;
        fs::write(&script, report).unwrap();
        let mut wrk = self.desktop.command("wrk");
        wrk.args(["-t1", &format!("-c{connections}"), &format!("-d{seconds}"), "-s"]).arg(script);
        wrk.args([
            "-H",
            &format!("Authorization: Bearer {}", self.pass),
            &format!("{address}{path}"),
        ]);
        let output = Output::of(&mut wrk, "").await.ok().stdout;
        let [requests, microseconds, median_microseconds, errors]: [f64; 4] =
            serde_json::from_str(output.lines().last().unwrap()).unwrap();
        assert_eq!(errors, 0.0, "{output}");
        Outcome { requests, per_second: requests * 1e6 / microseconds, median_microseconds }
    }
}

async fn fetch(desktop: &Desktop, path: &str) -> Value {
    let request = reqwest::Client::new().get(format!("{}{path}", desktop.providers.vercel_url()));
    let reply = request.bearer_auth(desktop.providers.vercel_token()).send().await.unwrap();
    reply.error_for_status().unwrap().json().await.unwrap()
}

fn nginx(desktop: &Desktop, name: &str, http: &str) -> Process {
    let folder = desktop.path("tmp").display().to_string();
    let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let scratch = scratch.map(|kind| format!("{kind}_temp_path {folder};")).concat();
    let file = format!("{folder}/{name}.conf");
    let config = format!(
        "daemon off; master_process off; user root; pid {folder}/{name}.pid; events {{}}
         http {{ {scratch} keepalive_requests 100000000; {http} }}"
    );
    fs::write(&file, config).unwrap();
    desktop.spawn(desktop.command("/usr/sbin/nginx").args(["-e", "stderr", "-c", &file]))
}
