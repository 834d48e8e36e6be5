//! The fields that LSF 6 and later add to a `JOB_FINISH` record.

use std::collections::BTreeMap;

use super::tokens::Tokens;
use crate::model::text::decimal;
use crate::model::{Job, Seconds, Value};

#[derive(Default)]
pub struct Tail<'a> {
    pub exit_info: u64,
    /// Hosts whose own usage is listed and is more than nothing.
    pub hosts_measured: usize,
    pub run_limit: Option<Seconds>,
    /// With the defaults of the queue and the application.
    pub effective_requirement: &'a str,
    /// Without time suspended.
    pub run_time: Option<u64>,
    pub energy_kwh: Option<f64>,
    /// Where the list of allocated slots starts, if it has any.
    pub allocated_slots: Option<usize>,
    gpu_usage: Option<usize>,
}

/// How a host's usage is laid out. Real files have six tokens and the manual five; the sixth may
/// count pairs that follow.
#[derive(Clone, Copy)]
enum HostGroup {
    Six,
    Five,
    WithPairs,
}

impl<'a> Tail<'a> {
    /// `sla` is the position of that field. `wall` is the time from start to end.
    pub fn read(t: &Tokens<'a>, sla: usize, wall: i64) -> Self {
        let mut tail = Self { exit_info: t.whole(sla + 3).unwrap_or(0), ..Self::default() };
        let submit_ext = sla + 18;
        if let Some(pairs) = t.list(submit_ext) {
            let host_usage = submit_ext + 1 + 2 * pairs;
            let layouts = [HostGroup::Six, HostGroup::Five, HostGroup::WithPairs];
            layouts
                .into_iter()
                .find_map(|layout| tail.read_from_hosts(t, host_usage, layout, wall));
        }
        tail
    }

    /// Changes nothing unless the fields after the hosts fit their types.
    fn read_from_hosts(
        &mut self,
        t: &Tokens<'a>,
        list: usize,
        layout: HostGroup,
        wall: i64,
    ) -> Option<()> {
        let (mut at, mut measured) = (list + 1, 0);
        for _ in 0..t.list(list)? {
            measured += usize::from(t.decimal(at + 3)? > 0.0);
            at += match layout {
                HostGroup::Six => 6,
                HostGroup::Five => 5,
                HostGroup::WithPairs => 6 + 2 * t.list(at + 5)?,
            };
        }
        let fits = !t.is_text(at) && [3, 4, 6, 12].iter().all(|offset| t.is_text(at + offset));
        fits.then_some(())?;
        self.hosts_measured = measured;
        self.run_limit =
            t.whole(at).and_then(|s| Seconds::checked(s as f64)).filter(|limit| limit.0 > 0);
        self.effective_requirement = t.text(at + 3);
        self.run_time =
            t.whole(at + 13).filter(|seconds| *seconds as i64 <= wall.saturating_add(60));

        let networks = at + 15;
        let energy = networks + 2 + 2 * t.list(networks).unwrap_or(0);
        self.energy_kwh = t.decimal(energy).filter(|kwh| *kwh > 0.0);
        let slots = energy + 5;
        if let Some(entries) = t.list(slots) {
            self.allocated_slots = (entries > 0 && t.is_text(slots + entries)).then_some(slots);
            let ranges = slots + entries + 2;
            self.gpu_usage = t.list(ranges).map(|count| ranges + 3 * count + 2);
        }
        Some(())
    }

    /// Each host's GPU usage is a list of keys and values. A number is averaged over the hosts.
    pub fn add_gpu_usage(&self, t: &Tokens, job: &mut Job) {
        let Some(list) = self.gpu_usage else { return };
        let mut readings = BTreeMap::<&str, (f64, f64)>::new();
        let mut at = list + 1;
        for _ in 0..t.list(list).unwrap_or(0) {
            let Some(pairs) = t.list(at + 1) else { break };
            for key in (at + 2..).step_by(2).take(pairs) {
                if let Some(number) = decimal(t.text(key + 1)) {
                    let (sum, hosts) = readings.entry(t.text(key)).or_default();
                    (*sum, *hosts) = (*sum + number, *hosts + 1.0);
                }
            }
            at += 2 + 2 * pairs;
        }
        for (name, (sum, hosts)) in readings {
            job.add_resource(name, None, Some(Value::from(sum / hosts)));
        }
    }
}
