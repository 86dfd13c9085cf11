//! Takes secrets out of replies.
use crate::decide::Permit;
use crate::{Code, Error};
use bytes::Bytes;
use std::borrow::Cow;
pub struct Mask;
impl Mask {
    pub fn new(_permit: &Permit, _credential: &str) -> Self {
        Self
    }
    pub fn whole(&self, _content_type: Option<&str>, body: Bytes) -> Result<Bytes, Error> {
        self.line(body)
    }
    pub fn line(&self, _line: Bytes) -> Result<Bytes, Error> {
        Err(Error::new(Code::ReplyUnreadable, "the reply cannot be masked", "Try again."))
    }
    pub fn header<'a>(&self, _value: &'a str) -> Cow<'a, str> {
        Cow::Borrowed("")
    }
}
pub fn text(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text)
}
