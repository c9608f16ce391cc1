//! The port and token of a workspace's page. They outlive the daemon, so that an open page finds the next.

use std::net::SocketAddr;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::contact::write_private;
use crate::token::random_hex;

const FILE: &str = ".rigcast/page.json";
const TOKEN_BYTES: usize = 24;

#[derive(Serialize, Deserialize)]
pub(crate) struct Door {
    pub port: u16,
    pub token: String,
}

impl Door {
    /// The last daemon's, unless its file is gone or damaged.
    pub fn recall(root: &Path) -> Option<Self> {
        let door: Self = serde_json::from_slice(&std::fs::read(root.join(FILE)).ok()?).ok()?;
        (door.token.len() == 2 * TOKEN_BYTES && door.token.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(door)
    }

    /// On another port the token is new, since an open page keeps sending the last to whatever has the old one.
    pub fn open(root: &Path, port: u16, last: Option<Self>) -> Result<Self, Error> {
        let token =
            last.filter(|last| last.port == port).map_or_else(random_hex::<TOKEN_BYTES>, |last| Ok(last.token))?;
        let door = Self { port, token };
        write_private(root, FILE, &door)?;
        Ok(door)
    }

    pub fn url(&self, address: SocketAddr) -> String {
        format!("http://{address}/?token={}", self.token)
    }
}
