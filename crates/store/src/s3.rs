//! A bucket, reached with the keys that the user gave and at the address that came with them.

use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AwsCredential};
use object_store::client::{HttpClient, HttpConnector};
use object_store::{ClientOptions, ObjectStore, RetryConfig, StaticCredentialProvider};
use reqwest::Url;
use rigcast_build::StoreError;

use crate::failure::explain;

const ENDPOINT: &str = "RIGCAST_S3_ENDPOINT";
const REGION: &str = "RIGCAST_S3_REGION";
const KEY_ID: &str = "RIGCAST_S3_ACCESS_KEY_ID";
const SECRET: &str = "RIGCAST_S3_SECRET_ACCESS_KEY";
const TOKEN: &str = "RIGCAST_S3_SESSION_TOKEN";

/// No client is built without one of these: given no keys, `object_store` asks the cloud's metadata address.
///
/// The endpoint comes from the environment like the keys, so no file in a checkout can send them elsewhere.
pub struct Access {
    endpoint: Url,
    region: String,
    credential: AwsCredential,
}

impl Access {
    /// No error repeats a value.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, StoreError> {
        // CI systems give an empty string for a secret that they withhold.
        let value = |name: &str| variable(name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let (Some(endpoint), Some(key_id), Some(secret_key)) = (value(ENDPOINT), value(KEY_ID), value(SECRET)) else {
            let unset: Vec<_> = [ENDPOINT, KEY_ID, SECRET].into_iter().filter(|name| value(name).is_none()).collect();
            return Err(StoreError::new(format!("the environment has no {}", unset.join(" and no ")))
                .with_help("rigcast looks nowhere else for keys; RIGCAST_SHARED_CACHE=off does without the store"));
        };
        // These go into headers, where object_store panics on a control character.
        let is_unfit = |name: &&str| value(name).is_some_and(|text| !text.bytes().all(|byte| byte.is_ascii_graphic()));
        if let Some(name) = [REGION, KEY_ID, TOKEN].into_iter().find(is_unfit) {
            return Err(StoreError::new(format!("{name} holds a space, a line break or a letter outside ASCII")));
        }
        let is_plain = |url: &Url| {
            let has_more = url.authority().contains('@') || url.query().is_some() || url.fragment().is_some();
            matches!(url.scheme(), "http" | "https") && !has_more && url.as_str().parse::<http::Uri>().is_ok()
        };
        let endpoint = Url::parse(&endpoint).ok().filter(is_plain).ok_or_else(|| {
            StoreError::new(format!("{ENDPOINT} is no plain http or https address"))
                .with_help("write it like https://s3.eu-west-1.amazonaws.com, with no bucket and no keys")
        })?;
        let region = value(REGION).unwrap_or_else(|| "us-east-1".to_owned());
        Ok(Self { endpoint, region, credential: AwsCredential { key_id, secret_key, token: value(TOKEN) } })
    }
}

pub fn open(bucket: &str, access: Access) -> Result<Box<dyn ObjectStore>, StoreError> {
    let store = AmazonS3Builder::new()
        .with_http_connector(Connector::new(&access.endpoint)?)
        .with_credentials(Arc::new(StaticCredentialProvider::new(access.credential)))
        .with_endpoint(access.endpoint)
        .with_region(access.region)
        .with_bucket_name(bucket)
        .with_retry(RetryConfig { max_retries: 5, ..RetryConfig::default() });
    Ok(Box::new(store.build().map_err(explain)?))
}

/// `object_store`'s own client follows redirects, which would take the session token to another host.
#[derive(Debug)]
struct Connector(reqwest::Client);

impl Connector {
    fn new(endpoint: &Url) -> Result<Self, StoreError> {
        // It fails only where a provider is installed already.
        #[allow(
            deprecated,
            reason = "rustls prefers aws-lc for its post-quantum key exchange, but it is slow to build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = reqwest::Client::builder()
            .user_agent(concat!("rigcast/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .http1_only()
            // Short enough for a lost packet to be tried again before the store is given up.
            .connect_timeout(Duration::from_secs(3));
        // Loading the system's certificates takes time, and fails in a container that has none.
        let builder = if endpoint.scheme() == "http" { builder.tls_certs_only([]) } else { builder };
        builder
            .build()
            .map(Self)
            .map_err(|error| explain(object_store::Error::Generic { store: "S3", source: error.into() }))
    }
}

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.0.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads the variables, and builds no client.
    fn read(changes: &[(&str, &str)]) -> Result<Access, String> {
        let usual = [(ENDPOINT, "http://127.0.0.1:8333"), (KEY_ID, "id"), (SECRET, "hush"), ("AWS_ACCESS_KEY_ID", "a")];
        let variable = |name: &str| Some(changes.iter().chain(&usual).find(|(known, _)| *known == name)?.1.to_owned());
        Access::read(variable).map_err(|error| error.message)
    }

    #[test]
    fn nothing_stands_in_for_a_missing_key_or_endpoint() {
        assert_eq!(read(&[(KEY_ID, "")]).err().unwrap(), format!("the environment has no {KEY_ID}"));
        let error = Access::read(|_| None).err().unwrap().message;
        assert!([ENDPOINT, KEY_ID, SECRET].iter().all(|name| error.contains(name)), "{error}");
    }

    #[test]
    fn a_pasted_line_end_is_dropped() {
        let access = read(&[(SECRET, "hush\r\n"), (TOKEN, " ")]).unwrap();
        assert_eq!((&*access.credential.secret_key, access.credential.token), ("hush", None));
    }

    #[test]
    fn an_unfit_value_is_named_and_not_shown() {
        let endpoints = ["127.0.0.1:8333", "http://id:hush@127.0.0.1", "http://127.0.0.1/?hush", "ftp://hush"];
        for (name, value) in endpoints.map(|value| (ENDPOINT, value)).into_iter().chain([(TOKEN, "hush\nhush")]) {
            let error = read(&[(name, value)]).err().unwrap();
            assert!(error.contains(name) && !error.contains("hush"), "{error}");
        }
    }
}
