//! The port and token of a workspace's page. They outlive the daemon, so that an open page finds the next.
//!
//! `.rigcast/page.json` may have come with a repository, so it decides nothing alone. The token, and a signature
//! that vouches for the port, are derived from it and from a key that never leaves the user's own data folder.

use std::path::{Path, PathBuf};

use rigcast_files::{StateFolder, Writer};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::lock::write_private;
use crate::token::random_hex;

const FILE: &str = "page.json";
const TOKEN_DIGITS: usize = 48;

#[derive(Serialize, Deserialize)]
struct Saved {
    port: u16,
    nonce: String,
    signature: String,
}

pub(crate) struct PageEndpoint {
    root: PathBuf,
    user_key: [u8; blake3::KEY_LEN],
    /// The last daemon's, if this user's key signed it for this workspace.
    saved: Option<Saved>,
}

impl PageEndpoint {
    pub fn load(root: &Path) -> Result<Self, Error> {
        let mut endpoint = Self { root: root.to_owned(), user_key: user_key()?, saved: None };
        let bytes = StateFolder::of_workspace(root).read(FILE).unwrap_or_default();
        let is_signed = |saved: &Saved| saved.signature == endpoint.derive("signature", saved.port, &saved.nonce);
        endpoint.saved = serde_json::from_slice(&bytes).ok().filter(is_signed);
        Ok(endpoint)
    }

    pub fn last_port(&self) -> Option<u16> {
        self.saved.as_ref().map(|saved| saved.port)
    }

    /// Saves the port, and gives its token. On another port the token is new, since an open page keeps sending the
    /// last one to whatever has the old port.
    pub fn token_for(&self, port: u16) -> Result<String, Error> {
        let last = self.saved.as_ref().filter(|saved| saved.port == port);
        let nonce = last.map_or_else(random_hex::<16>, |saved| Ok(saved.nonce.clone()))?;
        let [mut token, signature] = ["token", "signature"].map(|purpose| self.derive(purpose, port, &nonce));
        write_private(&self.root, FILE, &Saved { port, nonce, signature })?;
        token.truncate(TOKEN_DIGITS);
        Ok(token)
    }

    fn derive(&self, purpose: &str, port: u16, nonce: &str) -> String {
        let message = serde_json::json!([purpose, self.root.to_string_lossy(), port, nonce]).to_string();
        blake3::keyed_hash(&self.user_key, message.as_bytes()).to_hex().to_string()
    }
}

/// Made on first use. Where it cannot be kept, it lasts as long as this daemon, and so does the page's address.
fn user_key() -> std::io::Result<[u8; blake3::KEY_LEN]> {
    let path = dirs::data_local_dir().map(|folder| folder.join("rigcast").join("page.key"));
    if let Some(key) = path.as_ref().and_then(|path| std::fs::read(path).ok()?.try_into().ok()) {
        return Ok(key);
    }
    let mut key = [0; blake3::KEY_LEN];
    getrandom::fill(&mut key).map_err(std::io::Error::other)?;
    _ = path.map(|path| Writer::without_inputs().private().write(&path, &key));
    Ok(key)
}
