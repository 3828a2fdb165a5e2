//! A read-only view of the store, for a browser on this machine.

mod access;
mod diff;
mod graph;
mod home;
mod layout;
mod markdown;
mod pages;
mod parts;
mod plot;
mod search;
mod sessions;
mod urls;

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{AppendHeaders, Html, IntoResponse, Response};
use axum::routing::get;

pub use self::access::Access;
use self::access::Ends;
use self::urls::image_type;
use crate::error::{Error, ErrorKind, Result};
use crate::format::path;
use crate::stores::{Opener, ServerStores, View};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

type Store = State<Arc<Mutex<ServerStores>>>;

pub fn listen(port: u16) -> std::io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))
}

/// Serves until the process is stopped.
pub fn serve(listener: TcpListener, access: Access, open: Opener) -> Result<()> {
    let named = |page: fn(&View, &str) -> Result<String>| {
        get(move |store: Store, Path(name): Path<String>| async move {
            html(store, |view| page(view, &name))
        })
    };
    let asset = |kind: &'static str, text: &'static str| {
        get(move || async move { ([(header::CONTENT_TYPE, kind)], text) })
    };
    let routes = Router::new()
        .route("/", get(|store: Store| async { html(store, home::home) }))
        .route(
            "/review",
            get(|store: Store| async { html(store, home::review) }),
        )
        .route(
            "/search",
            get(
                |store: Store, Query(form): Query<search::SearchForm>| async move {
                    html(store, |view| search::search(view, &form))
                },
            ),
        )
        .route("/m/{slug}", get(memory))
        .route("/m/{slug}/history", named(pages::history))
        .route("/m/{slug}/graph", named(pages::memory_graph))
        .route("/d/{domain}", named(pages::domain))
        .route("/d/{domain}/graph", named(pages::domain_graph))
        .route(
            "/sessions",
            get(
                |store: Store, Query(form): Query<sessions::SessionsForm>| async move {
                    html(store, |view| sessions::list(view, &form))
                },
            ),
        )
        .route("/sessions/{name}", named(sessions::session))
        .route("/files/{*path}", get(file))
        .route(
            "/app.css",
            asset("text/css; charset=utf-8", include_str!("app.css")),
        )
        .route(
            "/app.js",
            asset("text/javascript; charset=utf-8", include_str!("app.js")),
        )
        .route("/favicon.ico", get(|| async { StatusCode::NO_CONTENT }))
        .fallback(|| async { failure(&no_such_page()) })
        .layer(middleware::from_fn_with_state(access, guard))
        .with_state(Arc::new(Mutex::new(ServerStores::new(open))));
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    Ok(runtime.block_on(async {
        axum::serve(
            tokio::net::TcpListener::from_std(listener)?,
            routes.into_make_service_with_connect_info::<Ends>(),
        )
        .await
    })?)
}

/// Checks each request's host name, method and access, and adds the security headers to the response. Only
/// loopback names are answered, since another site can point its own name at this address (DNS rebinding).
async fn guard(State(access): State<Access>, request: Request, next: Next) -> Response {
    let host = request
        .headers()
        .get(header::HOST)
        .and_then(|host| host.to_str().ok())
        .unwrap_or_default();
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    let mut response = if !["localhost", "127.0.0.1", "[::1]"]
        .iter()
        .any(|ours| ours.eq_ignore_ascii_case(name))
    {
        (
            StatusCode::FORBIDDEN,
            "Open this page as localhost or 127.0.0.1.\n",
        )
            .into_response()
    } else if !matches!(
        *request.method(),
        axum::http::Method::GET | axum::http::Method::HEAD
    ) {
        (
            StatusCode::METHOD_NOT_ALLOWED,
            [(header::ALLOW, "GET, HEAD")],
            "This view is read-only.\n",
        )
            .into_response()
    } else {
        match access.admit(&request) {
            Ok(cookie) => (
                AppendHeaders(cookie.map(|cookie| (header::SET_COOKIE, cookie))),
                next.run(request).await,
            )
                .into_response(),
            Err(why) => (StatusCode::FORBIDDEN, why).into_response(),
        }
    };
    let headers = [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "no-referrer"),
        ("cross-origin-resource-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    for (name, value) in headers {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

fn read<T>(State(store): Store, mut read: impl FnMut(&View) -> Result<T>) -> Result<T> {
    store
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .with(|stores| {
            stores.take_notices();
            stores.read(&mut read)
        })
}

fn html(store: Store, page: impl FnMut(&View) -> Result<String>) -> Response {
    read(store, page).map_or_else(|error| failure(&error), |page| Html(page).into_response())
}

/// Serves a memory's page. A deleted memory gets the status 404, with its history as the page.
async fn memory(store: Store, Path(name): Path<String>) -> Response {
    match read(store.clone(), |view| pages::memory(view, &name)) {
        Ok(page) => Html(page).into_response(),
        Err(error) if error.kind == ErrorKind::NotFound => (
            StatusCode::NOT_FOUND,
            html(store, |view| pages::history(view, &name)),
        )
            .into_response(),
        Err(error) => failure(&error),
    }
}

/// Serves an attachment. Only images are shown inline. Anything else is a download, so that no HTML from the
/// store runs in this origin.
async fn file(
    store: Store,
    Path(file): Path<String>,
    Query(query): Query<HashMap<String, String>>,
) -> Response {
    let (kind, how) = image_type(&file)
        .map_or(("application/octet-stream", "attachment"), |kind| {
            (kind, "inline")
        });
    match read(store, |view| {
        query
            .get("store")
            .map_or(*view, |name| *view.of(name))
            .attachment_bytes(&file)
    }) {
        Ok(Some(bytes)) if !path::is_memory(&file) => (
            [
                (header::CONTENT_TYPE, kind),
                (header::CONTENT_DISPOSITION, how),
            ],
            bytes,
        )
            .into_response(),
        Ok(_) => failure(&no_such_page()),
        Err(error) => failure(&error),
    }
}

fn no_such_page() -> Error {
    Error::new("there is no such page").with_kind(ErrorKind::NotFound)
}

fn failure(error: &Error) -> Response {
    let status = if error.kind == ErrorKind::NotFound {
        StatusCode::NOT_FOUND
    } else {
        StatusCode::INTERNAL_SERVER_ERROR
    };
    (status, Html(pages::failure(error))).into_response()
}
