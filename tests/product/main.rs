//! The product as its users meet it: the real binary, real SQLite, and SMTP on loopback.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod addresses;
mod administration;
mod advice;
mod agreement;
mod bad_weeks;
mod closed_loop;
mod crashes;
mod delivery;
mod doubtful_weeks;
mod exemptions;
mod families;
mod files;
mod fix;
mod followup;
mod forget;
mod gpu_parts;
mod gridengine;
mod hostile;
mod job;
mod launchers;
mod lines_other;
mod lines_slurm;
mod listings;
mod lost_work;
mod lsf;
mod manual;
mod me;
mod oversight;
mod pbs;
mod prometheus;
mod proof;
mod readers;
mod real_sites;
mod relays;
mod release;
mod review;
mod rules;
mod self_service;
mod settings;
mod site_limits;
mod slurm;
mod slurm_columns;
mod slurm_live;
mod snapshots;
mod stories;
mod structure;
mod watch;
mod watch_mail;
mod watch_other;
mod weekly;
mod whole_logs;
mod year;
