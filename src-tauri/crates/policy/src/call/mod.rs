//! A call to a provider, read in the one way that it will also be sent.
use crate::{Error, Provider};
use bytes::Bytes;
use http::Method;
#[derive(Clone, Debug)]
pub struct Call {
    pub(crate) method: Method,
    pub(crate) path: String,
    pub(crate) body: Bytes,
}
impl Call {
    pub fn parse(
        _provider: Provider,
        method: &Method,
        path_and_query: &str,
        body: Bytes,
    ) -> Result<Self, Error> {
        Ok(Self { method: method.clone(), path: path_and_query.to_owned(), body })
    }
}
