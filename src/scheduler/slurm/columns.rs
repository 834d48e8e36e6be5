//! Which columns a sacct listing has, and what separates them.

use anyhow::{Result, bail};

use super::column_names::{is_a_slip_for, is_one_of, starts_in};
use crate::input::fields::{Fields, take_line, unquote};
use crate::model::Gap;

/// What to tell someone whose saved output lacks something.
/// No job's name can hold a delimiter that is drawn at random, so none can pass for a row.
pub const SAVE_COMMAND: &str = "sacct -a -P -D --delimiter=\"|$(od -An -N8 -tu8 /dev/urandom | tr -d ' ')|\" \
-S now-14days -E now -o JobID,User,Account,Partition,\
QOS,State,Submit,Start,End,ElapsedRaw,TimelimitRaw,NNodes,NodeList,NTasks,ReqCPUS,ReqTRES,AllocTRES,TotalCPU,\
MaxRSS,TRESUsageInTot,TRESUsageOutTot,AdminComment,SubmitLine,JobName";

macro_rules! columns {
    ($($column:ident = $names:literal),+ $(,)?) => {
        /// The columns that we read.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Column { $($column),+ }

        /// Each with the names that sacct has for it.
        const COLUMNS: &[(Column, &str)] = &[$((Column::$column, $names)),+];
    };
}

columns! {
    JobId = "JobID", JobIdRaw = "JobIDRaw", Cluster = "Cluster", User = "User",
    Account = "Account", Partition = "Partition", Qos = "QOS", JobName = "JobName",
    State = "State", ExitCode = "ExitCode", Submit = "Submit", Start = "Start", End = "End",
    Elapsed = "Elapsed", ElapsedRaw = "ElapsedRaw", Timelimit = "Timelimit",
    TimelimitRaw = "TimelimitRaw", Nodes = "NNodes AllocNodes", NodeList = "NodeList",
    Tasks = "NTasks", ReqCpus = "ReqCPUS", AllocCpus = "AllocCPUS NCPUS", ReqMem = "ReqMem",
    ReqTres = "ReqTRES", AllocTres = "AllocTRES", AllocGres = "AllocGRES", TotalCpu = "TotalCPU",
    UserCpu = "UserCPU", SystemCpu = "SystemCPU", MaxRss = "MaxRSS", UsageTotal = "TRESUsageInTot",
    UsageMax = "TRESUsageInMax", UsageOut = "TRESUsageOutTot", AdminComment = "AdminComment", SubmitLine = "SubmitLine",
    Comment = "Comment", Suspended = "Suspended", Energy = "ConsumedEnergyRaw",
}

/// Columns that hold whatever a user or administrator typed, the job name first.
const FREE_TEXT: &str = "JobName Comment SubmitLine Constraints WorkDir AdminComment SystemComment \
    Extra StdOut StdErr StdIn Container WCKey Licenses";

const AMOUNTS: &str = "ElapsedRaw NNodes AllocNodes NTasks AllocCPUS NCPUS ReqCPUS MaxRSS ReqMem UID GID \
    CPUTimeRAW DBIndex Priority AssocID";

/// What a column's values look like, to tell whether a row's fields line up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Name,
    FreeText,
    Id,
    State,
    /// Any of these three may also be empty, or a word for "none".
    Time,
    Clock,
    Amount,
    /// The place after the delimiter that `sacct -p` ends a row with.
    Empty,
    Other,
}

impl Shape {
    pub fn is_free(self) -> bool {
        matches!(self, Self::Name | Self::FreeText)
    }
}

pub enum Separator {
    Delimiter(String),
    /// Where each column starts.
    Fixed(Vec<usize>),
}

pub struct Layout {
    pub separator: Separator,
    pub shapes: Vec<Shape>,
    /// Whether a spreadsheet may have put quotes around fields.
    pub quoted: bool,
    /// Lines that repeat in files which were joined together.
    pub header: Vec<String>,
    /// What the missing columns mean for the audit.
    pub notes: Vec<Gap>,
    /// By `Column`; out of range where absent.
    positions: [usize; COLUMNS.len()],
}

fn column(name: &str) -> Option<Column> {
    COLUMNS.iter().find(|(_, names)| is_one_of(name, names)).map(|(column, _)| *column)
}

fn shape(name: &str) -> Shape {
    use Column as C;
    match column(name) {
        Some(C::JobName) => Shape::Name,
        Some(C::JobId | C::JobIdRaw) => Shape::Id,
        Some(C::State) => Shape::State,
        _ if is_one_of(name, FREE_TEXT) => Shape::FreeText,
        _ if is_one_of(name, "Submit Eligible Start End") => Shape::Time,
        _ if is_one_of(name, "ExitCode Elapsed Suspended CPUTime TotalCPU UserCPU SystemCPU") => {
            Shape::Clock
        }
        _ if is_one_of(name, AMOUNTS) => Shape::Amount,
        _ => Shape::Other,
    }
}

/// sacct cuts a heading off at its column's width, which the dashes under it show.
fn in_full<'n>((name, dashes): (&&'n str, &str)) -> &'n str {
    let mut known = COLUMNS.iter().flat_map(|(_, names)| names.split(' '));
    let longer = known.find(|known| known.starts_with(name));
    longer.filter(|_| name.len() == dashes.len() && column(name).is_none()).unwrap_or(name)
}

/// The names in a header line and the delimiter between them.
pub fn header(line: &str) -> Option<(Vec<&str>, &str)> {
    let line = line.trim_start_matches(['#', ' ']);
    let first = line.find(|c: char| c.is_ascii_alphabetic())?;
    let after = line[first..].trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let between = &after[..after.find(|c: char| c.is_ascii_alphabetic())?];
    let delimiter = Some(between.trim_matches([' ', '"'])).filter(|d| !d.is_empty()).unwrap_or(" ");
    let mut names: Vec<_> =
        line.split(delimiter).map(|name| name.trim_matches([' ', '"'])).collect();
    if delimiter == " " {
        names.retain(|name| !name.is_empty());
    }
    let is_word =
        |name: &&str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_+ ".contains(&b));
    let known = names.iter().filter(|name| column(name).is_some()).count();
    (known >= 2 && known * 5 >= names.len() && names.iter().all(is_word))
        .then_some((names, delimiter))
}

/// The delimiter that gives `line` the right number of fields, with a job id in its place.
fn delimiter_for(line: &str, names: &[String]) -> Option<String> {
    let id = names.iter().position(|name| shape(name) == Shape::Id).unwrap_or(0);
    let mut tried = Vec::new();
    let mut fields = Fields::default();
    for (at, c) in line.char_indices().take(4096).filter(|(_, c)| !c.is_ascii_alphanumeric()) {
        if tried.contains(&c) || c == '"' {
            continue;
        }
        tried.push(c);
        // It is longer than one character if the same punctuation always follows.
        let run = line[at..].char_indices().skip(1).take(16);
        let run = run.take_while(|(_, next)| !next.is_alphanumeric() && *next != c && *next != '"');
        let longer = run.map(|(offset, next)| &line[at..at + offset + next.len_utf8()]);
        let whole = longer.filter(|run| line.matches(run).count() >= names.len() - 1).last();
        let delimiter = whole.unwrap_or(&line[at..at + c.len_utf8()]);
        fields.split_quoted(line, delimiter);
        let trailing = fields.count() == names.len() + 1 && fields.get(names.len()).is_empty();
        if (fields.count() == names.len() || trailing)
            && super::values::is_id(unquote(fields.get(id)))
        {
            return Some(delimiter.to_owned());
        }
    }
    None
}

pub fn looks_headerless(line: &str) -> bool {
    let states = ["COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "RUNNING", "PENDING", "OUT_OF_ME"];
    states.iter().any(|state| line.contains(state)) && line.contains(|c: char| c.is_ascii_digit())
}

impl Layout {
    /// The layout of `text` if it starts with a header, or with a row of the `given` columns, and
    /// how many lines its header has.
    pub fn detect(text: &str, given: &[String]) -> Result<Option<(Self, usize)>> {
        let mut rest = text;
        let line = take_line(&mut rest);
        let mut layout = if let Some((names, delimiter)) = header(line) {
            let rule = take_line(&mut rest);
            let mut layout;
            if delimiter == " " && rule.starts_with('-') && rule.bytes().all(|b| b"- ".contains(&b))
            {
                let starts =
                    (0..rule.len()).filter(|&at| at == 0 || rule[at - 1..].starts_with(" -"));
                let names: Vec<_> =
                    names.iter().zip(rule.split_ascii_whitespace()).map(in_full).collect();
                layout = Self::new(&names, Separator::Fixed(starts.collect()))?;
                layout.header.push(rule.to_owned());
            } else {
                layout = Self::new(&names, Separator::Delimiter(delimiter.to_owned()))?;
                layout.quoted |= line.contains('"');
            }
            layout.header.push(line.to_owned());
            layout
        } else if let Some(layout) = Self::of_given_columns(line, given)? {
            layout
        } else {
            return Ok(None);
        };
        layout.add_notes();
        let header_lines = layout.header.len();
        Ok(Some((layout, header_lines)))
    }

    /// For a line with no header above it.
    fn of_given_columns(line: &str, given: &[String]) -> Result<Option<Self>> {
        if given.len() < 2 {
            return Ok(None);
        }
        // `-o` allows a width after a name.
        let mut names: Vec<_> =
            given.iter().filter_map(|name| name.trim().split('%').next()).collect();
        if let Some(starts) = starts_in(line, given) {
            return Self::new(&names, Separator::Fixed(starts)).map(Some);
        }

        let Some(delimiter) = delimiter_for(line, given) else { return Ok(None) };
        let mut fields = Fields::default();
        fields.split_quoted(line, &delimiter);
        names.resize(fields.count(), "");
        Self::new(&names, Separator::Delimiter(delimiter)).map(Some)
    }

    fn new(names: &[&str], separator: Separator) -> Result<Self> {
        let mut positions = [usize::MAX; COLUMNS.len()];
        for (position, name) in names.iter().enumerate().rev() {
            if let Some(column) = column(name) {
                positions[column as usize] = position;
            }
        }
        let mut shapes: Vec<_> = names.iter().map(|name| shape(name)).collect();
        if let (Some(&""), Some(last)) = (names.last(), shapes.last_mut()) {
            *last = Shape::Empty;
        }
        let quoted =
            matches!(&separator, Separator::Delimiter(d) if [",", ";", "\t"].contains(&d.as_str()));
        let layout =
            Self { separator, shapes, quoted, header: Vec::new(), notes: Vec::new(), positions };

        layout.refuse_slips(names)?;

        let any = |columns: &[Column]| columns.iter().any(|column| layout.has(*column));
        let (length, moments) =
            ([Column::Elapsed, Column::ElapsedRaw], [Column::Start, Column::End]);
        let has_times = moments.iter().all(|moment| layout.has(*moment))
            || (any(&length) && (any(&moments) || layout.has(Column::Submit)));
        let missing = if !any(&[Column::JobId, Column::JobIdRaw]) {
            "no JobID column, so jobs cannot be told from their steps"
        } else if !has_times {
            "too few of the columns Start, End and Elapsed to place a job in a week: two are needed"
        } else {
            return Ok(layout);
        };
        bail!("this sacct output has {missing}. Save it again with:\n  {}", SAVE_COMMAND)
    }

    /// A column that is misspelt would otherwise pass for one that we have no use for.
    fn refuse_slips(&self, names: &[&str]) -> Result<()> {
        for name in names.iter().filter(|name| column(name).is_none()) {
            let absent = COLUMNS.iter().filter(|(column, _)| !self.has(*column));
            let mut known = absent.flat_map(|(_, names)| names.split(' '));
            if let Some(meant) = known.find(|known| is_a_slip_for(name, known)) {
                bail!("sacct has no column `{name}`; if {meant} is meant, spell it so, in full");
            }
        }
        Ok(())
    }

    pub fn has_free_text(&self) -> bool {
        self.shapes.iter().any(|shape| shape.is_free())
    }

    pub fn is_fixed(&self) -> bool {
        matches!(self.separator, Separator::Fixed(_))
    }

    fn add_notes(&mut self) {
        use Column as C;
        let needs: [(&[Column], Gap); 9] = [
            (&[C::Start, C::End], Gap::NoEndColumn),
            (&[C::State], Gap::NoStateColumn),
            (&[C::User], Gap::NoUserColumn),
            (&[C::AllocCpus, C::AllocTres, C::ReqCpus], Gap::NoCoresColumn),
            (&[C::TotalCpu, C::UserCpu, C::UsageTotal], Gap::NoCpuColumn),
            (&[C::MaxRss, C::UsageTotal, C::UsageMax], Gap::NoPeakColumn),
            (&[C::AllocTres, C::ReqMem], Gap::NoMemoryColumn),
            (&[C::AllocTres, C::AllocGres], Gap::NoGpuColumn),
            (&[C::NodeList], Gap::NoNodesColumn),
        ];
        for (columns, note) in needs {
            if !columns.iter().any(|column| self.has(*column)) {
                self.notes.push(note);
            }
        }
    }

    #[inline]
    pub fn position(&self, column: Column) -> usize {
        self.positions[column as usize]
    }

    #[inline]
    pub fn has(&self, column: Column) -> bool {
        self.position(column) != usize::MAX
    }
}

impl Column {
    pub fn name(self) -> &'static str {
        COLUMNS[self as usize].1.split(' ').next().unwrap_or_default()
    }
}
