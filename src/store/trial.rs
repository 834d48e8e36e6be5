//! The trial's draws.

use anyhow::Result;
use rusqlite::params;

use super::Store;
use crate::model::Draw;

impl Store {
    pub fn seed(&self) -> Result<u64> {
        let seed = self.column::<i64>("SELECT value FROM seed", [])?.pop();
        Ok(seed.unwrap_or_default().cast_unsigned())
    }

    /// For a made-up site, which should be the same every time.
    pub fn set_seed(&self, seed: u32) -> Result<()> {
        self.run("UPDATE seed SET value = ?", [seed]).map(drop)
    }

    pub fn add_draw(&self, draw: &Draw) -> Result<()> {
        let Draw { user, cluster, rule, person, week, waits, chance, weeks, waste } = draw;
        let values = params![user, cluster, rule, person, week, waits, chance, weeks, waste];
        self.run("INSERT INTO draws VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    /// In order of person.
    pub fn draws(&self) -> Result<Vec<Draw>> {
        self.rows("SELECT * FROM draws ORDER BY person, user, cluster, rule", [], |row| {
            Ok(Draw {
                user: row.get(0)?,
                cluster: row.get(1)?,
                rule: row.get(2)?,
                person: row.get(3)?,
                week: row.get(4)?,
                waits: row.get(5)?,
                chance: row.get(6)?,
                weeks: row.get(7)?,
                waste: row.get(8)?,
            })
        })
    }
}
