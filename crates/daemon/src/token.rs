//! The secret that every call carries.

use std::sync::Arc;

use tonic::service::Interceptor;
use tonic::{Request, Status};

const HEADER: &str = "authorization";

/// `BYTES` random bytes, as hexadecimal digits.
pub(crate) fn random_hex<const BYTES: usize>() -> std::io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Refuses calls that lack a valid token. It compares hashes, whose equality takes constant time.
#[derive(Clone)]
pub(crate) struct RequireToken(Arc<[blake3::Hash]>);

impl RequireToken {
    pub fn one_of(tokens: &[&str]) -> Self {
        Self(tokens.iter().map(|token| blake3::hash(token.as_bytes())).collect())
    }

    /// `header` is the value of `authorization`.
    pub fn check(&self, header: Option<&str>) -> Result<(), &'static str> {
        match header.and_then(|value| value.split_once(' ')).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        {
            Some((_, token)) if self.0.contains(&blake3::hash(token.trim().as_bytes())) => Ok(()),
            Some(_) => Err("wrong token; each start writes a new one to .rigcast/daemon.json"),
            None => Err("send `authorization: Bearer TOKEN`; it is in .rigcast/daemon.json"),
        }
    }
}

impl Interceptor for RequireToken {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        self.check(request.metadata().get(HEADER).and_then(|value| value.to_str().ok()))
            .map_err(Status::unauthenticated)?;
        Ok(request)
    }
}
