//! Two hashes: a stable digest, and a fast hash that may differ between builds.

use std::hash::{BuildHasher, Hash};

use sha1::{Digest, Sha1};

/// The SHA-1 as forty hex digits, which is the same on every machine and in every release.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha1::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// A well-mixed hash. It may differ between builds, which the index checks for.
pub fn hash(value: impl Hash) -> u64 {
    let mixed = rustc_hash::FxBuildHasher.hash_one(value);
    (mixed ^ (mixed >> 29))
        .wrapping_mul(0xBF58_476D_1CE4_E5B9)
        .rotate_left(31)
}
