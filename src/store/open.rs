//! Opening, checking and migrating the database file.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use rusqlite::{Connection, ErrorCode};

use super::access::{create_folder, how_to_get_access};
use super::database::connect;
use super::owner::{folder_of, leave_to_the_service};
use super::{Lock, Store};

#[derive(Clone, Copy)]
enum Migration {
    Sql(&'static str),
    /// For JSON, which SQL rewrites poorly.
    Code(fn(&Connection) -> Result<()>),
}

/// The format's version is the number of these that have run. A released one is never edited.
const MIGRATIONS: &[Migration] = &[
    Migration::Sql(include_str!("../../migrations/0001_initial.sql")),
    Migration::Sql(include_str!("../../migrations/0002_advice_and_change.sql")),
    Migration::Sql(include_str!("../../migrations/0003_control_and_trial.sql")),
    Migration::Sql(include_str!("../../migrations/0004_watch.sql")),
    Migration::Sql(include_str!("../../migrations/0005_stops_and_advice.sql")),
    Migration::Code(super::to_format_6::migrate),
];
/// A larger file is checked whole only by `check` and `backup`. SQLite still notices damage in
/// the pages that a run reads.
const LARGEST_CHECKED_EACH_RUN: u64 = 64 << 20;

/// Creates a file that only its owner and group can read, since it names people.
fn create_private(path: &Path) -> Result<File> {
    let file = File::options().write(true).create_new(true).mode(0o640).open(path);
    file.with_context(|| format!("cannot create {}", path.display()))
}

impl Store {
    /// Opens the database, making it if there is none. The caller holds the run lock.
    pub fn create(state_dir: &Path) -> Result<Self> {
        let path = super::path_in(state_dir);
        if !path.try_exists()? {
            create_folder(state_dir)?;
            // Made under another name, so that an empty file can only mean a lost history.
            let draft = path.with_extension("db.new");
            let _ = fs::remove_file(&draft);
            let _ = fs::remove_file(path.with_extension("db.new-journal"));
            create_private(&draft)?;
            leave_to_the_service(&draft);
            Self { db: connect(&draft)?, path: draft.clone() }.migrate(0, MIGRATIONS)?;
            fs::rename(&draft, &path)?;
        }
        Self::open(state_dir)?.checked()
    }

    pub fn open(state_dir: &Path) -> Result<Self> {
        Self::open_with(&super::path_in(state_dir), MIGRATIONS)
    }

    /// Fails if a quick check of a small file finds damage.
    pub fn checked(self) -> Result<Self> {
        if fs::metadata(&self.path)?.len() <= LARGEST_CHECKED_EACH_RUN {
            self.check_integrity()?;
        }
        Ok(self)
    }

    fn open_with(path: &Path, migrations: &[Migration]) -> Result<Self> {
        let store = Self::open_as_it_is(path)?;
        if store.version(migrations)? < migrations.len() {
            store.upgrade(migrations)?;
        }
        Ok(store)
    }

    fn upgrade(&self, migrations: &[Migration]) -> Result<()> {
        const COPY_FIRST: &str = "the database must be backed up before it is upgraded";

        let _alone = Lock::for_upgrade(folder_of(&self.path)).context(COPY_FIRST)?;
        // Whoever held the lock may have done it.
        let version = self.version(migrations)?;
        if version < migrations.len() {
            let copy = self.keep_before_upgrade(migrations.len()).context(COPY_FIRST)?;
            self.migrate(version, migrations)?;
            tracing::info!("upgraded the database; the old one is kept as {}", copy.display());
        }
        Ok(())
    }

    /// Opens a copy and leaves it in its format. Tables that later formats added seem empty.
    pub(super) fn open_copy(&self, path: &Path) -> Result<Self> {
        let copy = Self::open_as_it_is(path)?;
        copy.version(MIGRATIONS)?;

        let tables =
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
        let present: Vec<String> = copy.column(tables, [])?;
        for table in self.column::<String>(tables, [])?.iter().filter(|it| !present.contains(it)) {
            let columns: Vec<String> =
                self.column("SELECT quote(name) FROM pragma_table_info(?)", [table])?;
            let (table, columns) = (table.replace('\'', "''"), columns.join(", "));
            copy.db.execute_batch(&format!("CREATE TEMP TABLE '{table}' ({columns})"))?;
        }
        Ok(copy)
    }

    fn open_as_it_is(path: &Path) -> Result<Self> {
        match path.try_exists() {
            Ok(true) => Ok(Self { db: connect(path)?, path: path.to_owned() }),
            Ok(false) => bail!(
                "there is no database at {}. The first `jobaudit run` makes it; if it is elsewhere, pass --config",
                path.display()
            ),
            Err(error) => bail!(
                "cannot open {}: {error}; run as the service's user or join its group",
                path.display()
            ),
        }
    }

    /// A copy to try things on, which vanishes with the process.
    pub fn scratch_copy(state_dir: &Path) -> Result<Self> {
        let path = super::path_in(state_dir);
        let mut copy = Self { db: Connection::open("")?, path: path.clone() };
        let mut version = 0;
        if path.try_exists().unwrap_or(true) {
            let original = Self::open_as_it_is(&path)?;
            original.version(MIGRATIONS)?;
            original.copy_into(&mut copy.db)?;
            // Another command may have upgraded the original meanwhile.
            version = copy.version(MIGRATIONS)?;
        }
        copy.migrate(version, MIGRATIONS)?;
        Ok(copy)
    }

    fn version(&self, migrations: &[Migration]) -> Result<usize> {
        let version: u32 = self.db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let path = self.path.display();
        match version as usize {
            0 => bail!(
                "{path} is empty or is not jobaudit's database. Restore a backup, or move it away to start with no history"
            ),
            newer if newer > migrations.len() => bail!(
                "{path} was written by a newer release (format {newer}; this one reads up to {}) and was left untouched. \
                 Install that release, or restore a backup",
                migrations.len()
            ),
            known => Ok(known),
        }
    }

    fn migrate(&self, from: usize, migrations: &[Migration]) -> Result<()> {
        self.atomically(|| {
            for migration in &migrations[from..] {
                match migration {
                    Migration::Sql(sql) => self.db.execute_batch(sql)?,
                    Migration::Code(migrate) => migrate(&self.db)?,
                }
            }
            Ok(self.db.pragma_update(None, "user_version", migrations.len() as u32)?)
        })
    }

    pub fn check_integrity(&self) -> Result<()> {
        match self.column::<String>("PRAGMA quick_check(1)", [])?.concat().as_str() {
            "ok" => Ok(()),
            fault => {
                Err(anyhow!("{}", crate::model::text::brief(fault, 200))
                    .context(damaged(&self.path)))
            }
        }
    }
}

fn damaged(path: &Path) -> String {
    format!(
        "the database {} is corrupt. Restore the latest copy made by `jobaudit backup`",
        path.display()
    )
}

/// Adds the cause and the fix to an error that came from SQLite.
pub fn explain(error: anyhow::Error, state_dir: &Path) -> anyhow::Error {
    let Some(cause) = error.downcast_ref::<rusqlite::Error>() else { return error };
    let path = super::path_in(state_dir);
    let name = path.display();
    let advice = match cause.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damaged(&path),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            format!(
                "the database {name} is locked by another program, such as an open sqlite3. Close it and try again"
            )
        }
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            format!(
                "cannot write the database {name}: its disk is full, over quota or failing. Make room and try again"
            )
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            format!("no access to the database {name}; {}", how_to_get_access(&path))
        }
        _ => format!("cannot use the database {name}"),
    };
    anyhow!("{advice} ({cause})")
}

/// The kind of network filesystem that a folder is on, where faulty locks can corrupt a database.
pub fn network_filesystem(folder: &Path) -> Option<&'static str> {
    let found = folder.ancestors().find_map(|folder| nix::sys::statfs::statfs(folder).ok())?;
    network_kind(found.filesystem_type().0 as u32)
}

fn network_kind(magic: u32) -> Option<&'static str> {
    Some(match magic {
        0x6969 => "NFS",
        0x0bd0_0bd0 => "Lustre",
        0x4750_4653 => "GPFS",
        0x1983_0326 => "BeeGFS",
        0x00c3_6400 => "CephFS",
        0xff53_4d42 | 0xfe53_4d42 => "SMB",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_backs_up_first_and_a_failed_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path()).unwrap();
        store.run("INSERT INTO notes VALUES ('ana', 'note', 'kept', 'root', 1)", []).unwrap();
        let path = store.path.clone();
        drop(store);

        let broken = [MIGRATIONS, &[Migration::Sql("DELETE FROM notes; not SQL")]].concat();
        assert!(Store::open_with(&path, &broken).is_err());
        assert_eq!(Store::open(folder.path()).unwrap().notes("ana").unwrap().len(), 1);

        let next = [MIGRATIONS, &[Migration::Sql("UPDATE notes SET text = 'changed'")]].concat();
        assert_eq!(
            Store::open_with(&path, &next).unwrap().notes("ana").unwrap()[0].text,
            "changed"
        );
        let before = Store::open_with(
            &path.with_extension(format!("db.before-v{}", next.len())),
            MIGRATIONS,
        )
        .unwrap();
        assert_eq!(before.notes("ana").unwrap()[0].text, "kept");
    }

    #[test]
    fn network_filesystems_are_known_by_their_magic() {
        let nfs = nix::sys::statfs::NFS_SUPER_MAGIC.0 as u32;
        assert_eq!(network_kind(nfs), Some("NFS"));
        assert_eq!(network_kind(u32::from_be_bytes(*b"GPFS")), Some("GPFS"));
        assert_eq!(network_kind(nix::sys::statfs::EXT4_SUPER_MAGIC.0 as u32), None);
    }
}
