//! Serves the page of `rigcast live`, which has no workspace: one character, and its latest pose.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::IntoResponse;
use axum::routing::get;
use rigcast_anim::Transform;
use rigcast_build::BoundRig;
use serde_json::json;
use tokio::sync::watch;

use super::with_files;
use crate::server::{builder, listen};
use crate::token::{RequireToken, random_hex};
use crate::{Error, connections, service};

/// A request for the next pose is answered with nothing after this long, so that the page can say that none comes.
const MAX_WAIT: Duration = Duration::from_secs(1);

pub struct LiveView {
    /// With the token.
    pub address: String,
    poses: Arc<watch::Sender<Bytes>>,
}

impl LiveView {
    /// Serves on a free port of loopback, for as long as the runtime lasts.
    pub async fn start(name: &str, BoundRig { asset, character }: &BoundRig) -> Result<Self, Error> {
        let mesh = Bytes::from(service::plain_glb(&asset.scene).map_err(std::io::Error::other)?);
        let description = json!({
            "name": name,
            "joints": character.skeleton().len(),
            "pelvis": character.pelvis(),
            "toModel": glam::Mat4::from(character.spec().space().file_to_model()).to_cols_array(),
            "floor": character.floor(),
            "leg": character.leg_length(),
        });
        let (poses, token) = (Arc::new(watch::Sender::new(Bytes::new())), random_hex::<24>()?);
        let (published, tokens) = (poses.clone(), RequireToken::one_of(&[&token]));
        let next_pose = move || {
            let mut poses = published.subscribe();
            async move {
                let has_come = tokio::time::timeout(MAX_WAIT, poses.changed()).await.is_ok();
                if has_come { poses.borrow().clone() } else { Bytes::new() }
            }
        };
        let require_token = move |request: Request, next: Next| {
            let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
            let is_admitted = tokens.check(given).is_ok();
            async move { if is_admitted { next.run(request).await } else { StatusCode::UNAUTHORIZED.into_response() } }
        };
        let router = Router::new()
            .route("/live/character", get(move || std::future::ready(description.to_string())))
            .route("/live/mesh", get(move || std::future::ready(mesh.clone())))
            .route("/live/pose", get(next_pose))
            .route_layer(middleware::from_fn(require_token));
        let (incoming, address) = listen((Ipv4Addr::LOCALHOST, 0).into())?;
        let server = builder().accept_http1(true).add_routes(with_files(router));
        tokio::spawn(server.serve_with_incoming(connections::limited(incoming)));
        Ok(Self { address: format!("http://{address}/live.html?token={token}"), poses })
    }

    /// The page gets ten little-endian floats for each joint: translation, rotation and scale.
    pub fn show(&self, pose: &[Transform]) {
        let numbers = pose.iter().flat_map(|local| {
            local.translation.to_array().into_iter().chain(local.rotation.to_array()).chain(local.scale.to_array())
        });
        self.poses.send_replace(numbers.flat_map(f32::to_le_bytes).collect());
    }
}
