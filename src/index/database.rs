//! The index's SQLite file: opening it, its version, and its transactions.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::{FromSql, ToSql};
use rusqlite::{Connection, ErrorCode, OptionalExtension};

use crate::error::{Error, ErrorKind, Result};
use crate::format::hash;
use crate::platform::{self, process};
use crate::store::StateFile;
use crate::store::Store;
use crate::text::shorten;

const SCHEMA: &str = include_str!("schema.sql");
/// The version of how files become rows and terms. Raise it when the same file would give different ones.
const ROWS_VERSION: u32 = 6;
/// How long to wait for another process that is filling the index. It is long because that process is doing
/// work that this one would otherwise have to do.
pub const TIMEOUT: Duration = Duration::from_secs(120);
/// The size above which the write-ahead log is emptied. Each process reads the whole log when it starts.
const MAX_LOG_BYTES: u64 = 256 << 10;
const WAL: &str = "WAL";

pub struct Database {
    pub(super) db: Connection,
    /// The database's file. None if the database is in memory.
    path: Option<PathBuf>,
    /// The device and inode of the file that was at `path` when the database was opened.
    identity: Option<[u64; 2]>,
    /// How long to wait for another process that is writing the database.
    timeout: Duration,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        use rusqlite::Error::*;
        // A query gives these errors after another process has emptied the file.
        let lacks_schema =
            |text: &str| text.contains("no such ") || text.contains("vtable constructor");
        let kind = match error.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked) => ErrorKind::IndexBusy,
            Some(
                ReadOnly
                | CannotOpen
                | DiskFull
                | SystemIoFailure
                | PermissionDenied
                | FileLockingProtocolFailed,
            ) => ErrorKind::IndexUnwritable,
            Some(DatabaseCorrupt | NotADatabase | ConstraintViolation | SchemaChanged) => {
                ErrorKind::IndexDamaged
            }
            _ if lacks_schema(&error.to_string()) => ErrorKind::IndexDamaged,
            // A row is missing, or holds a value of another type than we wrote.
            _ if matches!(
                error,
                QueryReturnedNoRows
                    | InvalidColumnType(..)
                    | FromSqlConversionFailure(..)
                    | IntegralValueOutOfRange(..)
                    | Utf8Error(..)
            ) =>
            {
                ErrorKind::IndexDamaged
            }
            _ => {
                return Self::new(format!("index: {}", shorten(&error.to_string(), 200)))
                    .hint("ask for less at once; if that does not help, please report it");
            }
        };
        Self::new(format!("index: {error}"))
            .hint("run `memrepo index --rebuild`")
            .with_kind(kind)
    }
}

/// The `journal_mode` for a database in this file. A write-ahead log lets readers go on during a write, but its users
/// share memory, which processes on different machines cannot. So a network share gets a plain journal.
pub fn journal_mode(file: &Path) -> &'static str {
    if file.parent().is_some_and(platform::is_local) {
        WAL
    } else {
        "DELETE"
    }
}

/// The version stamp of the index. It changes with the hash function too, since names and buckets are stored
/// as hashes.
fn version() -> i32 {
    (hash::hash((SCHEMA, ROWS_VERSION)) >> 33) as i32 | 1
}

impl Database {
    pub fn open(store: &Store, timeout: Duration) -> Result<Self> {
        let unwritable = |error: Error| error.with_kind(ErrorKind::IndexUnwritable);
        let path = store
            .state(StateFile::Index)
            .prepare()
            .map_err(unwritable)?;
        let (db, mode) = (Connection::open(&path)?, journal_mode(&path));
        db.busy_timeout(timeout)?;
        // A checkpoint at every exit would cost two flushes.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        db.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA cache_size \
            = -32000; PRAGMA temp_store = MEMORY",
        )?;
        let index = Self {
            db,
            identity: identity(&path),
            path: Some(path),
            timeout,
        };
        // The mode is kept in the file, which may have been copied from a local disk.
        if mode != WAL {
            index.db.pragma_update(None, "journal_mode", mode)?;
        }
        index.ensure_schema(mode)?;
        Ok(index)
    }

    /// Opens an index in memory, for a store that cannot be written. With `copy`, it starts from the index on
    /// disk if that is usable.
    pub fn in_memory(store: &Store, copy: bool) -> Result<Self> {
        let mut index = Self {
            db: Connection::open_in_memory()?,
            path: None,
            identity: None,
            timeout: Duration::ZERO,
        };
        let mut copied = || -> rusqlite::Result<bool> {
            let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
            let on_disk = Connection::open_with_flags(store.state(StateFile::Index), flags)?;
            let usable = stored_version(&on_disk)? == version();
            Ok(usable
                && rusqlite::backup::Backup::new(&on_disk, &mut index.db)?
                    .step(-1)
                    .is_ok())
        };
        if !(copy && copied().unwrap_or(false)) {
            index.ensure_schema("MEMORY")?;
        }
        Ok(index)
    }

    /// Whether the open file is still at its path. False once it was deleted, or has moved with its store.
    pub fn is_in_place(&self) -> bool {
        self.path.as_deref().and_then(identity) == self.identity
    }

    fn ensure_schema(&self, journal_mode: &str) -> Result<()> {
        if stored_version(&self.db)? == version() {
            return Ok(());
        }
        // Two processes that switch a new file to WAL at once make one of them fail without
        // waiting.
        let switch = || self.db.pragma_update(None, "journal_mode", journal_mode);
        process::wait_until(self.timeout.min(Duration::from_secs(1)), || {
            !switch().is_err_and(|e| e.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
        });
        self.write(|| match stored_version(&self.db)? {
            0 => {
                self.db.execute_batch(SCHEMA)?;
                Ok(self.db.pragma_update(None, "user_version", version())?)
            }
            found if found == version() => Ok(()),
            _ => {
                Err(Error::new("the index is of another version")
                    .with_kind(ErrorKind::IndexDamaged))
            }
        })
    }

    /// Empties the index, whatever state it is in.
    pub fn discard(store: &Store, timeout: Duration) {
        let path = store.state(StateFile::Index);
        // SQLite's own reset is safe while other processes have the file open.
        let reset = || {
            let db = Connection::open(&path)?;
            db.busy_timeout(timeout)?;
            drop(stored_version(&db));
            db.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
            // The log would keep the old text, which matters after `erase`.
            db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        };
        if reset().is_err_and(|error| error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy)) {
            for suffix in ["-wal", "-shm", "-journal", ""] {
                let _ = fs::remove_file(beside(&path, suffix));
            }
        }
    }

    /// Starts a read transaction. Queries see one unchanging state until it is dropped.
    pub fn snapshot(&self) -> Result<rusqlite::Transaction<'_>> {
        Ok(self.db.unchecked_transaction()?)
    }

    pub(super) fn write<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = rusqlite::Transaction::new_unchecked(
            &self.db,
            rusqlite::TransactionBehavior::Immediate,
        )?;
        let value = change()?;
        transaction.commit()?;
        let log = self
            .path
            .as_ref()
            .and_then(|path| fs::metadata(beside(path, "-wal")).ok());
        if log.is_some_and(|log| log.len() > MAX_LOG_BYTES) {
            self.db.busy_timeout(Duration::ZERO)?;
            // If readers are in the way, a later write will do it.
            let _ = self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
            self.db.busy_timeout(self.timeout)?;
        }
        Ok(value)
    }

    pub(super) fn meta<T: FromSql>(&self, key: &str) -> Result<Option<T>> {
        let mut select = self
            .db
            .prepare_cached("SELECT value FROM meta WHERE key = ?")?;
        Ok(select
            .query_row([key], |row| row.get::<_, Option<T>>(0))
            .optional()?
            .flatten())
    }

    pub(super) fn set_meta(&self, key: &str, value: impl ToSql) -> Result<()> {
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))
    }

    pub(super) fn run(&self, sql: &str, params: impl rusqlite::Params) -> Result<()> {
        self.db.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    pub(super) fn select<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_map(params, read)?
            .collect::<Result<_, _>>()?)
    }
}

fn identity(path: &Path) -> Option<[u64; 2]> {
    let stat = platform::stat(&fs::metadata(path).ok()?);
    Some([stat.device, stat.identity])
}

fn stored_version(db: &Connection) -> rusqlite::Result<i32> {
    db.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The id of a memory's row. It is valid only within one snapshot of the index.
pub type Id = i64;
