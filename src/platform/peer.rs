//! Finds out which user is at the other end of a local TCP connection. Only Linux reports that.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};

/// Whether the system lists this listening socket, and so will list those that connect to it.
pub fn can_tell(listener: SocketAddr) -> bool {
    owner(listener, SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0).into()).is_some()
}

/// Whether the client runs as this process's user, or as root, who can read every file anyway.
pub fn is_trusted(client: SocketAddr, server: SocketAddr) -> bool {
    // The lookup is tried three times, since a read of the kernel's table may skip a line if the table
    // changes meanwhile.
    (0..3)
        .find_map(|_| owner(client, server))
        .is_some_and(|user| user == 0 || Some(user) == own_user())
}

fn own_user() -> Option<u32> {
    #[cfg(unix)]
    return Some(rustix::process::geteuid().as_raw());
    #[cfg(not(unix))]
    None
}

/// The id of the user who owns the TCP socket with these two ends, from the tables of proc_net(5). The IPv6
/// table is read too, since a program may reach an IPv4 address through an IPv6 socket.
fn owner(local: SocketAddr, remote: SocketAddr) -> Option<u32> {
    let (SocketAddr::V4(local), SocketAddr::V4(remote), true) =
        (local, remote, cfg!(target_os = "linux"))
    else {
        return None;
    };
    let hex = |bytes: &[u8]| {
        bytes
            .chunks(4)
            .map(|word| {
                format!(
                    "{:08X}",
                    u32::from_ne_bytes(std::array::from_fn(|at| word[at]))
                )
            })
            .collect::<String>()
    };
    let as_v4 = |end: SocketAddrV4| format!("{}:{:04X}", hex(&end.ip().octets()), end.port());
    let as_v6 = |end: SocketAddrV4| {
        format!(
            "{}:{:04X}",
            hex(&end.ip().to_ipv6_mapped().octets()),
            end.port()
        )
    };
    let tables = [
        ("/proc/net/tcp", [local, remote].map(as_v4)),
        ("/proc/net/tcp6", [local, remote].map(as_v6)),
    ];
    tables.into_iter().find_map(|(table, ends)| {
        BufReader::new(File::open(table).ok()?)
            .lines()
            .map_while(Result::ok)
            .find_map(|line| {
                let fields: Vec<_> = line.split_whitespace().collect();
                // A closed socket has no inode, and is listed as root's.
                let [_, from, to, _, _, _, _, user, _, inode, ..] = fields[..] else {
                    return None;
                };
                (ends == [from, to] && inode != "0").then(|| user.parse().ok())?
            })
    })
}
