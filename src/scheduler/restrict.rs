//! The commands that would restrict an escalated user, and undo that. We only ever print them.

use serde::Serialize;

use crate::model::{Scheduler, text};

/// Enough to go on working and to try a fix.
const JOBS: u32 = 2;
const SLOTS: u32 = 16;

#[derive(Serialize)]
pub struct Restriction {
    pub restrict: Vec<String>,
    pub undo: Vec<String>,
}

impl Restriction {
    /// Both, with a comment above each.
    pub fn script(&self) -> Vec<String> {
        [
            &["# To restrict them:".into()],
            &self.restrict[..],
            &["# To undo that:".into()],
            &self.undo,
        ]
        .concat()
    }
}

/// `None` for a trace, and for a name that could be taken for more than a name.
pub fn restriction(scheduler: Scheduler, user: &str) -> Option<Restriction> {
    // Some schedulers read these as "everybody".
    if !text::is_plain_name(user)
        || ["all", "others", "default", "pbs_all", "pbs_generic"].contains(&&*user.to_lowercase())
    {
        return None;
    }
    let (restrict, undo) = match scheduler {
        Scheduler::Slurm => (
            vec![
                "# Note the present limits first: the undo clears them. Add cluster=NAME to act on one cluster.".into(),
                format!("sacctmgr -nP show assoc where user={user} format=cluster,account,user,partition,maxjobs"),
                format!("sacctmgr -i modify user where name={user} set MaxJobs={JOBS}"),
            ],
            vec![format!("sacctmgr -i modify user where name={user} set MaxJobs=-1")],
        ),
        Scheduler::PbsPro => (
            vec![format!("qmgr -c 'set server max_run += \"[u:{user}={JOBS}]\"'")],
            vec![format!("qmgr -c 'set server max_run -= \"[u:{user}={JOBS}]\"'")],
        ),
        Scheduler::Torque => (
            vec!["# Torque has no limit for one user. Add this to maui.cfg or moab.cfg, and restart that:".into(), format!("USERCFG[{user}] MAXJOB={JOBS}")],
            vec![format!("# Remove the USERCFG[{user}] line, and restart the scheduler.")],
        ),
        Scheduler::GridEngine => {
            let name = format!("restrict_{}", user.replace(['.', '@'], "_"));
            let write = format!("printf '%s\\n' '{{' 'name {name}' 'enabled TRUE' 'limit users {{{user}}} to slots={SLOTS}' '}}' > {name}.rqs");
            (vec![write, format!("qconf -Arqs {name}.rqs")], vec![format!("qconf -drqs {name}")])
        }
        Scheduler::Lsf => {
            let block = ["# Add to lsb.resources:", "Begin Limit"].map(String::from).into_iter();
            let limit = [format!("USERS = {user}"), format!("JOBS = {JOBS}"), "End Limit".into(), "# Then:".into(), "badmin reconfig".into()];
            (block.chain(limit).collect(), vec!["# Remove that block from lsb.resources, then:".into(), "badmin reconfig".into()])
        }
        Scheduler::Trace => return None,
    };
    Some(Restriction { restrict, undo })
}
