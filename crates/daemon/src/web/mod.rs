//! What a browser gets on the loopback port: the page, and the service by gRPC-Web.

mod endpoint;
mod files;
mod live_view;

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Version, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tonic::service::Routes;
use tonic_web::GrpcWebLayer;

pub(crate) use self::endpoint::PageEndpoint;
pub use self::live_view::LiveView;

/// A page's loader reads a mesh's textures through `blob:` addresses.
const POLICY: &str = "default-src 'self'; img-src 'self' blob: data:; connect-src 'self' blob: data:; \
                      object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    // The token is in the page's first address.
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];
const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

pub(crate) fn with_page(grpc: Routes) -> Routes {
    with_files(grpc.into_axum_router().layer(GrpcWebLayer::new()))
}

/// The page's files hold nothing of the user's, and need no token.
fn with_files(router: axum::Router) -> Routes {
    router.route("/", get(files::serve)).route("/{file}", get(files::serve)).layer(middleware::from_fn(guard)).into()
}

async fn guard(request: Request, next: Next) -> Response {
    // No browser speaks HTTP/2 without TLS, and a gRPC client may come through a proxy of any name.
    if request.version() == Version::HTTP_2 && !request.headers().contains_key(header::ORIGIN) {
        return next.run(request).await;
    }
    let mut response = match refusal(request.headers()) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Another site can point its own name at this machine, or call across origins. Any port will do, so
/// that a tunnel works.
fn refusal(headers: &HeaderMap) -> Option<&'static str> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    if !LOOPBACK_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        return Some("rigcast answers only to 127.0.0.1 and localhost; `rigcast open` gives the address\n");
    }
    let own = format!("http://{host}");
    let is_foreign = |origin: &HeaderValue| !origin.as_bytes().eq_ignore_ascii_case(own.as_bytes());
    headers.get_all(header::ORIGIN).iter().any(is_foreign).then_some("only rigcast's own page may call it\n")
}
