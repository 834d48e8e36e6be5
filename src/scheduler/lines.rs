//! An edit as a person carries it out, and the spellings that schedulers share.

use crate::model::{Bundle, Bytes, Indices, Seconds, named, text};

named! {
    /// What could go wrong in pasting, where the records cannot rule it out.
    Hint {
        /// The cores may have been tasks for an `mpirun` that left no step.
        MayBeMpi = "may-be-mpi",
        /// The GPU option may name a model or other resources that the records do not show.
        KeepGpuDetails = "keep-gpu-details",
        /// The option that is replaced may say more.
        KeepTheRest = "keep-the-rest",
        /// The limit that kills a job is not in the records.
        RaiseMemoryLimit = "raise-memory-limit",
        MemoryIsPerSlot = "memory-is-per-slot",
        /// PBS takes no array that may not be run again.
        ArraysRerun = "arrays-rerun",
        /// OpenLava and its forks take no second one.
        OneRequirement = "one-requirement",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lines {
    /// What stands before an option in a script, such as `#SBATCH `.
    pub directive: &'static str,
    /// The command that they belong to, if options typed there would beat the script's.
    pub command: Option<&'static str>,
    pub options: Vec<String>,
    /// What they replace, as far as it is known to have been typed.
    pub replaces: Vec<String>,
    /// Options that must go, if they are there.
    pub remove: Vec<String>,
    /// There is no script, so the records show every option that was given.
    pub shows_every_option: bool,
    /// Shell that takes the place of the script's command.
    pub body: Vec<String>,
    pub hints: Vec<Hint>,
}

impl Lines {
    pub(super) fn after(directive: &'static str) -> Self {
        Self { directive, ..Self::default() }
    }

    pub(super) fn set(&mut self, option: String) {
        self.options.push(option);
    }

    pub(super) fn drop_options<'o>(&mut self, options: impl IntoIterator<Item = &'o str>) {
        self.remove.extend(options.into_iter().map(str::to_owned));
    }

    pub fn to_paste(&self) -> Vec<String> {
        let mut lines: Vec<_> = match self.command {
            Some(_) => vec![self.options.join(" ")],
            None => {
                self.options.iter().map(|option| format!("{}{option}", self.directive)).collect()
            }
        };
        lines.extend(self.body.iter().cloned());
        lines
    }
}

pub const SHORT_UNITS: [&str; 3] = ["K", "M", "G"];

/// `8G`, or `5700M` where it is no whole number of GiB. Always rounded up.
pub fn size(amount: Bytes, [kilo, mega, giga]: [&str; 3]) -> String {
    let mib = amount.0.div_ceil(Bytes::MIB.0);
    if mib < 8 && !amount.0.is_multiple_of(Bytes::MIB.0) {
        format!("{}{kilo}", amount.0.div_ceil(1024))
    } else if mib.is_multiple_of(1024) {
        format!("{}{giga}", mib / 1024)
    } else {
        format!("{mib}{mega}")
    }
}

pub fn clock(limit: Seconds) -> String {
    format!("{:02}:{:02}:{:02}", limit.0 / 3600, limit.0 / 60 % 60, limit.0 % 60)
}

/// Names from the records end up in lines that people paste into scripts.
pub fn word<'a>(name: &'a str, otherwise: &'a str) -> &'a str {
    if text::is_plain_name(&name.replace('/', "_")) { name } else { otherwise }
}

/// Whether a piece of a request can be quoted in such a line as it is.
pub fn is_plain(piece: &str) -> bool {
    piece.len() <= 200
        && piece.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"=:._,-".contains(&byte))
}

/// A POSIX shell loop over one job's part of the tasks. `index` is the variable that counts the
/// new array's jobs, from 1.
pub fn bundle_loop(bundle: &Bundle, index: &str) -> Vec<String> {
    let tasks = bundle.tasks_a_job;
    if let [Indices { first, last, step }] = bundle.indices[..] {
        let span = u64::from(tasks) * u64::from(step);
        return vec![
            format!("i=$(({first} + ({index} - 1) * {span}))"),
            format!("next=$((i + {span}))"),
            format!("while [ \"$i\" -lt \"$next\" ] && [ \"$i\" -le {last} ]; do"),
            "    ./your_task \"$i\"".into(),
            format!("    i=$((i + {step}))"),
            "done".into(),
        ];
    }

    let runs = bundle.indices.iter().map(|run| format!("{}:{}:{}", run.first, run.step, run.last));
    vec![
        "n=0".into(),
        format!("for run in {}; do", runs.collect::<Vec<_>>().join(" ")),
        "    i=${run%%:*} last=${run##*:} step=${run#*:}".into(),
        "    while [ \"$i\" -le \"$last\" ]; do".into(),
        format!("        if [ $((n / {tasks} + 1)) -eq \"${index}\" ]; then"),
        "            ./your_task \"$i\"".into(),
        "        fi".into(),
        "        i=$((i + ${step%:*})) n=$((n + 1))".into(),
        "    done".into(),
        "done".into(),
    ]
}
