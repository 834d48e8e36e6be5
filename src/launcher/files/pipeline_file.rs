//! A Nextflow config or a Snakemake profile.

use std::path::Path;

use anyhow::{Result, bail};

use super::groovy::Outline;
use super::outcome::Updated;
use super::source::Source;
use super::{config, profile};
use crate::launcher::interface::Launcher;
use crate::launcher::nextflow::Nextflow;
use crate::launcher::snakemake::Snakemake;
use crate::launcher::step::Step;

#[derive(Clone, Copy)]
enum Kind {
    Config,
    Profile,
}

pub struct PipelineFile {
    kind: Kind,
    source: Source,
}

impl PipelineFile {
    /// `None` unless its name is that of such a file, and it is no job script.
    pub fn new(path: &Path, bytes: &[u8]) -> Option<Self> {
        let kind = match path.extension()?.to_str()? {
            "config" => Kind::Config,
            "yaml" | "yml" => Kind::Profile,
            _ => return None,
        };
        let source = Source::new(bytes);
        let is_a_directive = |line: &str| {
            ["#SBATCH ", "#PBS ", "#BSUB ", "#$ -"].iter().any(|it| line.starts_with(it))
        };
        (!source.text.lines().any(is_a_directive)).then_some(Self { kind, source })
    }

    pub fn launcher(&self) -> &'static dyn Launcher {
        match self.kind {
            Kind::Config => &Nextflow,
            Kind::Profile => &Snakemake,
        }
    }

    /// Whether we can read it, and its tool would. `beside` are the names of the files in its folder.
    pub fn check(&self, path: &Path, beside: &[String]) -> Result<()> {
        if matches!(self.kind, Kind::Config) {
            return Outline::of(&self.source).map(drop);
        }
        let is_for_a_release =
            |name: &&String| name.starts_with("config.v") && name.ends_with("+.yaml");
        if let Some(other) = beside.iter().find(is_for_a_release)
            && path.ends_with("config.yaml")
        {
            bail!("Snakemake reads {} beside it instead, so give that file", other.escape_debug());
        }
        let above = path.parent().and_then(Path::parent);
        profile::check(&self.source, above.is_some_and(|above| above.ends_with("profiles")))
    }

    /// Whether it has a setting for that step.
    pub fn names(&self, unit: &str) -> bool {
        match self.kind {
            Kind::Config => config::names(&self.source, unit),
            Kind::Profile => profile::names(&self.source, unit),
        }
    }

    /// Each step is one that its launcher can set, and of a unit of its own.
    pub fn updated(&self, steps: &[Step]) -> Result<Updated> {
        match self.kind {
            Kind::Config => config::update(&self.source, steps),
            Kind::Profile => profile::update(&self.source, steps),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::{Bytes, Edit, Request, StepBounds};

    const OF_A_CONFIG: &str = "process {\n~process {~withName: A {~withName: 'A|B' {\n~}~}\n~\n~\r\n~ ~;\
        ~cpus = 8~memory = 9.GB\n~cpus =~profiles {~includeConfig 'a'\n~//~/*~*/~\"~'~${~\\~é~/~(~)~=";
    const OF_A_PROFILE: &str = "set-threads:~set-resources:~retries:~\n~\n  ~\n    ~\r\n~ ~A:~A: 8~mem_mb: \
        ~- ~A=8~A:mem_mb=9000~[~]~{~}~,~#~'~\"~\\~é~:~&a~---~jobs: 1\n";

    fn text(pieces: &'static str) -> impl Strategy<Value = String> {
        let piece = prop::sample::select(Vec::from_iter(pieces.split('~')));
        prop::collection::vec(piece, 0..12).prop_map(|all| all.concat())
    }

    fn assert_settles(name: &str, text: &str) {
        let request = Request { cores: 8, memory: Some(Bytes(9 << 30)), ..Request::default() };
        let (memory, memory_on_retry) = (Some(Bytes(1 << 30)), request.memory);
        let edit = Edit { cores: Some(1), memory, memory_on_retry, ..Edit::default() };
        let steps = [Step::new(Some("A"), "", &request, edit, StepBounds::default())];
        let updated = |bytes: &[u8]| {
            Some(PipelineFile::new(Path::new(name), bytes)?.updated(&steps).ok()?.bytes)
        };
        if let Some(once) = updated(text.as_bytes()) {
            let twice = updated(&once).unwrap_or_else(|| once.clone());
            assert_eq!(String::from_utf8_lossy(&twice), String::from_utf8_lossy(&once));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_config_panics_or_changes_twice(text in text(OF_A_CONFIG)) {
            assert_settles("a.config", &text);
        }

        #[test]
        fn no_profile_panics_or_changes_twice(text in text(OF_A_PROFILE)) {
            assert_settles("a.yaml", &text);
        }
    }
}
