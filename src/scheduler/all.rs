//! The list of schedulers, and the questions that go to whichever one is meant.

use super::directives::syntax::Syntax;
use super::interface::{Live, Restriction, Scheduler};
use super::lines::Lines;
use super::settings::{ClusterSettings, Format};
use super::{gridengine, lsf, pbs, slurm, swf};
use crate::model::{Dialect, Edit, Job, Request, SiteSetting, text};

/// Those that take the most for their own come last, as a file goes to the first that knows it.
pub const ALL: &[&dyn Scheduler] =
    &[&pbs::Pbs, &lsf::Lsf, &gridengine::GridEngine, &swf::Trace, &slurm::Slurm];

/// Some schedulers read these as "everybody".
const NOT_USERS: [&str; 5] = ["all", "others", "default", "pbs_all", "pbs_generic"];

pub fn of_format(format: Format) -> Option<&'static dyn Scheduler> {
    ALL.iter().copied().find(|scheduler| scheduler.format() == format)
}

fn speaking(dialect: Dialect) -> Option<&'static dyn Scheduler> {
    ALL.iter().copied().find(|scheduler| scheduler.dialects().contains(&dialect))
}

impl ClusterSettings {
    /// The scheduler to ask, for a cluster with no files to read.
    pub(super) fn live(&self) -> Option<&'static dyn Live> {
        let mut allowed = ALL.iter().filter(|scheduler| self.allows(scheduler.format()));
        allowed.find_map(|scheduler| scheduler.live()).filter(|_| self.is_live())
    }

    /// Whether it has no files, and its scheduler can be asked instead.
    pub fn can_be_asked(&self) -> bool {
        self.live().is_some()
    }
}

/// An edit in the words of the request's own scheduler. `name` is that of one of the jobs.
pub fn lines(request: &Request, edit: &Edit, name: &str) -> Lines {
    let scheduler = speaking(request.dialect).filter(|_| !edit.is_empty());
    scheduler.map(|scheduler| scheduler.write(request, edit, name)).unwrap_or_default()
}

/// The name of the file that a job was submitted as, where the records show that.
pub fn script_file<'j>(job: &'j Job) -> Option<&'j str> {
    speaking(job.request.dialect)?.script_file(job.submit_line)
}

pub fn script_syntax(dialect: Dialect) -> Option<&'static Syntax> {
    speaking(dialect)?.script()
}

/// `None` for a trace, and for a name that could be taken for more than a name.
pub fn restriction(dialect: Dialect, user: &str) -> Option<Restriction> {
    let is_one_user = text::is_plain_name(user) && !NOT_USERS.contains(&&*user.to_lowercase());
    speaking(dialect).filter(|_| is_one_user)?.restriction(dialect, user)
}

pub fn setting_name(dialect: Dialect, setting: SiteSetting) -> Option<&'static str> {
    speaking(dialect)?.setting_name(setting)
}
