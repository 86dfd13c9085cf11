//! A client of `countersign mcp` that writes the protocol's lines itself.

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, Command};

use crate::support::{Desktop, Process};

pub struct Chat {
    pub server: Process,
    input: ChildStdin,
    /// Sent with every request.
    meta: Value,
    last_id: u64,
}

impl Chat {
    /// Opens with the initialize handshake.
    pub async fn open(desktop: &Desktop, client: &str) -> Self {
        let mut chat = Self::of(desktop, &mut desktop.countersign(&["mcp"]), json!({}));
        chat.initialize(client).await;
        chat
    }

    pub fn of(desktop: &Desktop, command: &mut Command, meta: Value) -> Self {
        let mut server = desktop.spawn(command);
        Self { input: server.take_input(), server, meta, last_id: 0 }
    }

    pub async fn initialize(&mut self, client: &str) -> Value {
        let client = json!({"name": client, "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let result = self.request("initialize", hello).await;
        self.write(json!({"method": "notifications/initialized"})).await;
        result
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params).await;
        self.finish(id).await
    }

    /// The reply of a tool that must succeed.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.result(tool, arguments).await;
        assert_ne!(result["isError"], true, "{result:#}");
        reply(&result)
    }

    /// The error of a tool that must fail.
    pub async fn refusal(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.result(tool, arguments).await;
        assert_eq!(result["isError"], true, "{result:#}");
        reply(&result)["error"].take()
    }

    pub async fn result(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments})).await
    }

    /// Proposes a plan and gives its id.
    pub async fn propose(&mut self, proposal: Value) -> String {
        self.call("propose_plan", proposal).await["id"].as_str().unwrap().to_owned()
    }

    pub async fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        params["_meta"] = self.meta.clone();
        self.write(json!({"id": self.last_id, "method": method, "params": params})).await;
        self.last_id
    }

    pub async fn finish(&mut self, id: u64) -> Value {
        let mut message: Value = serde_json::from_str(&self.server.line().await.unwrap()).unwrap();
        assert!(message["id"] == id && message["error"].is_null(), "{message:#}");
        message["result"].take()
    }

    pub async fn cancel(&mut self, id: u64) {
        self.write(json!({"method": "notifications/cancelled", "params": {"requestId": id}})).await;
    }

    /// Closes the server's input, as a client does when its chat ends.
    pub async fn close(mut self) {
        drop(self.input);
        assert!(self.server.wait().await.success());
    }

    async fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.input.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }
}

/// The JSON in a tool's result.
pub fn reply(result: &Value) -> Value {
    serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap()
}
