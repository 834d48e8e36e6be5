//! One plain struct for each thing that people or scripts read.
//!
//! A field here is public: it is a key of the JSON, a column of the CSV or a template's variable.
//! So it keeps its name, and a new one goes at the end. Nothing here computes a verdict.

pub mod advice;
pub mod audit;
pub mod backtest;
pub mod case;
pub mod contact;
pub mod finding;
pub mod fix;
pub mod impact;
pub mod instructions;
pub mod job;
pub mod mail;
pub mod me;
pub mod metrics;
pub mod pages;
pub mod phrases;
pub mod probe;
pub mod rule;
pub mod rule_variables;
pub mod statement;
pub mod stats;
pub mod status;
pub mod table;
pub mod terminal;
mod tool;
mod tool_words;
pub mod totals;
pub mod trial;
pub mod tune;
pub mod user;
pub mod watch;
pub mod wording;
pub mod words;
