//! Each page of a running `memrepo browse`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::Result;
use crate::measure::{Probe, compare};
use crate::report::Row;
use crate::scenarios::git_status;
use crate::store::{MEMREPO, Store};

pub fn web(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let site = Site::start(store)?;
    let slug = &store.slugs[42];
    let memory = format!("/m/{slug}");
    let domain = format!("/d/{}", slug.split('.').next().unwrap_or_default());
    let pages = [
        ("Web: home", "/", domain.as_str()),
        ("Web: search for needle42", "/search?q=needle42", &memory),
        (
            "Web: search for three common words",
            "/search?q=deploy+cache+timeout",
            "/m/area",
        ),
        ("Web: a memory", &memory, "needle42"),
        (
            "Web: a memory's history",
            &format!("{memory}/history"),
            slug,
        ),
        ("Web: a memory's graph", &format!("{memory}/graph"), "<svg"),
        ("Web: a domain", &domain, "/m/area"),
        ("Web: a domain's graph", &format!("{domain}/graph"), "<svg"),
    ];
    let rows = pages.map(|(label, path, expected)| {
        let subject = Probe::new(label, |_| site.get(path, expected));
        compare(runs, subject, git_status(store), Some(5.0))
    });
    rows.into_iter().collect()
}

struct Site {
    child: Child,
    port: u16,
}

impl Site {
    fn start(store: &Store) -> Result<Self> {
        let mut command = store.command(&MEMREPO);
        command.args(["browse", "--port", "0", "--no-open"]);
        let child = command.stdout(Stdio::piped()).spawn()?;
        // The value is made first, so that an error below drops it and stops the server.
        let mut site = Self { child, port: 0 };
        let stdout = site.child.stdout.as_mut();
        let mut line = String::new();
        BufReader::new(stdout.ok_or("no pipe from the server")?).read_line(&mut line)?;
        site.port = line
            .split_once("http://127.0.0.1:")
            .and_then(|(_, rest)| rest.split('/').next()?.parse().ok())
            .ok_or_else(|| format!("`browse`: expected its URL, got `{line}`"))?;
        Ok(site)
    }

    /// Fetches a page, and returns the time until its last byte. Fails unless the page holds `expected`.
    fn get(&self, path: &str, expected: &str) -> Result<Duration> {
        let request = format!("GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n");
        let mut response = String::new();
        let start = Instant::now();
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        stream.write_all(request.as_bytes())?;
        stream.read_to_string(&mut response)?;
        let elapsed = start.elapsed();
        match response.split(' ').nth(1) == Some("200") && response.contains(expected) {
            true => Ok(elapsed),
            false => Err(format!("`{path}`: expected `{expected}`, got `{response:.2000}`").into()),
        }
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
