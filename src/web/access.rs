//! Keeps the machine's other users out.

use std::net::SocketAddr;

use axum::extract::Request;
use axum::extract::connect_info::{ConnectInfo, Connected};
use axum::http::header;
use axum::serve::IncomingStream;
use tokio::net::TcpListener;

use crate::error::Result;
use crate::format::digest;
use crate::platform::{self, peer};

const KEY: &str = "key";

#[derive(Clone)]
pub enum Access {
    /// Admits a client by the user who owns its connection, as the operating system reports it.
    OwnUser,
    /// Admits any client that has the secret, which is sent first in the URL and from then on in a cookie.
    Secret { secret: String, port: u16 },
}

/// The client's and the server's address of a connection.
#[derive(Clone)]
pub struct Ends(Option<[SocketAddr; 2]>);

impl Connected<IncomingStream<'_, TcpListener>> for Ends {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        Self(
            stream
                .io()
                .local_addr()
                .ok()
                .map(|server| [*stream.remote_addr(), server]),
        )
    }
}

impl Access {
    /// Chooses how clients are admitted. A secret is used if `with_secret` is set, or if the operating system
    /// cannot tell which user connects.
    pub fn new(listener: SocketAddr, with_secret: bool) -> Result<Self> {
        if !with_secret && peer::can_tell(listener) {
            return Ok(Self::OwnUser);
        }
        Ok(Self::Secret {
            secret: platform::random_token()?,
            port: listener.port(),
        })
    }

    pub fn url(&self, listener: SocketAddr) -> String {
        match self {
            Self::Secret { secret, .. } => format!("http://{listener}/?{KEY}={secret}"),
            Self::OwnUser => format!("http://{listener}/"),
        }
    }

    /// Checks whether a request is allowed. Returns the cookie to set, if any, or as the error the message
    /// for a refused client.
    pub fn admit(&self, request: &Request) -> Result<Option<String>, &'static str> {
        match self {
            Self::OwnUser => {
                let ends = request
                    .extensions()
                    .get::<ConnectInfo<Ends>>()
                    .and_then(|ends| ends.0.0);
                let is_trusted =
                    ends.is_some_and(|[client, server]| peer::is_trusted(client, server));
                is_trusted.then_some(None).ok_or("This is another user's memory. If it is yours, start it with `memrepo browse --secret`.\n")
            }
            Self::Secret { secret, port } => {
                // A browser sends a host's cookies to all its ports, so the cookie's name includes this
                // server's port.
                let cookie = format!("memrepo-{port}={secret}");
                let cookies = request
                    .headers()
                    .get_all(header::COOKIE)
                    .iter()
                    .filter_map(|value| value.to_str().ok());
                let given = cookies
                    .flat_map(|line| line.split(';'))
                    .chain(request.uri().query().unwrap_or_default().split('&'));
                // Comparing hashes takes the same time however much of a guess is right.
                let wanted = [digest(&cookie), digest(format!("{KEY}={secret}"))];
                let has_it = given
                    .map(str::trim)
                    .any(|pair| wanted.contains(&digest(pair)));
                has_it
                    .then(|| Some(format!("{cookie}; Path=/; HttpOnly; SameSite=Strict")))
                    .ok_or("Open the address that `memrepo browse` printed.\n")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn where_the_system_does_not_list_the_socket_a_secret_is_needed() {
        let unlisted = "192.0.2.1:9".parse().unwrap();
        let access = Access::new(unlisted, false).unwrap();
        let request = |url: &str| Request::get(url).body(Default::default()).unwrap();
        assert!(access.admit(&request("/")).is_err());
        assert!(access.admit(&request(&access.url(unlisted))).is_ok());
    }
}
