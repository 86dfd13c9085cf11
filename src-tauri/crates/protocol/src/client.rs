//! A connection to the running app.

use std::path::Path;

use countersign_policy::{Code, Error};
use futures_util::{SinkExt, StreamExt};
use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::traits::tokio::Stream as _;
use serde::de::DeserializeOwned;
use tokio_util::codec::{Framed, LinesCodec};

use crate::request::Request;
use crate::wire::{Lines, Reply, socket_name};

/// Carries one request at a time. Drop it after cancelling a request.
pub struct Client {
    lines: Lines,
}

impl Client {
    pub async fn connect(socket: &Path) -> Result<Self, Error> {
        let connecting = async { Stream::connect(socket_name(socket)?).await };
        let stream = connecting.await.map_err(|error| {
            let message = format!("Countersign is not running ({error})");
            Error::new(Code::AppUnavailable, message, "Start it with `countersign open`.")
        })?;
        Ok(Self { lines: Framed::new(stream, LinesCodec::new()) })
    }

    /// `T` is the reply that the request's documentation names.
    pub async fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T, Error> {
        let line = serde_json::to_string(request).map_err(lost)?;
        self.lines.send(line).await.map_err(lost)?;
        let line = self.lines.next().await.ok_or_else(|| lost("it closed the connection"))?;
        match serde_json::from_str(&line.map_err(lost)?).map_err(lost)? {
            Reply::Ok(value) => Ok(value),
            Reply::Error(error) => Err(error),
        }
    }

    /// Returns when the app goes away.
    pub async fn closed(&mut self) {
        while let Some(Ok(_)) = self.lines.next().await {}
    }
}

fn lost(cause: impl std::fmt::Display) -> Error {
    let message = format!("Countersign did not answer: {cause}");
    Error::new(Code::AppUnavailable, message, "Check `countersign status`, then try again.")
}
