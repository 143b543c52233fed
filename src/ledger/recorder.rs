//! Adds one recording to a store, for `record`, `append` and `run`.
//!
//! Its objects, its folder, the plan's growth and any parked runs that come back are one
//! transaction. The reports are kept out of Git before that is committed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::command_line::CommandLine;
use super::freshness::written;
use super::gather::Gathered;
use super::intake::{Intake, Taken};
use super::placement::{Joining, Placement, in_run, new_run, newest_run, place};
use super::workspace::Workspace;
use super::{Error, Note, RecordOptions, Recorded, Result};
use crate::git::{self, ObjectId, Snapshot};
use crate::judge::{self, Evidence, Recording, Run, Stamp};
use crate::model::{
    Binding, ChangedPath, CommitId, Digest, Plan, Problem, ProblemKind, RecordingId, SourceId,
};
use crate::report::{self, Depth};
use crate::store::{self, Lock, Settings, Stored, Transaction, layout};

/// The most changed paths that a binding lists.
const LISTED_CHANGES: usize = 1000;

/// The code that some reports tested.
#[derive(Clone, Debug)]
pub(super) struct Subject {
    pub source: SourceId,
    pub base: Option<CommitId>,
    pub changed: Vec<ChangedPath>,
    pub changed_omitted: u64,
    pub claimed: bool,
}

impl Subject {
    pub fn of_snapshot(snapshot: &Snapshot, claimed: bool) -> Self {
        let changed: Vec<_> = snapshot.changed.iter().take(LISTED_CHANGES).cloned().collect();
        let changed_omitted = (snapshot.changed.len() - changed.len()) as u64;
        Self {
            source: snapshot.source.clone(),
            base: snapshot.base.map(git::commit_id),
            changed,
            changed_omitted,
            claimed,
        }
    }

    pub fn of_commit(commit: ObjectId, source: SourceId) -> Self {
        Self {
            source,
            base: Some(git::commit_id(commit)),
            changed: Vec::new(),
            changed_omitted: 0,
            claimed: true,
        }
    }
}

/// A recording to be.
pub(super) struct Draft<'a> {
    pub options: &'a RecordOptions,
    pub joining: Joining,
    pub gathered: &'a Gathered,
    pub subject: Subject,
    /// With a command, an unreadable report is a problem to record. Without, it is an error.
    pub command: Option<CommandLine>,
    pub problems: Vec<Problem>,
    /// The files to keep out of Git.
    pub not_source: Vec<PathBuf>,
    /// A reason to refuse the reports once they are read.
    pub objection: Option<Error>,
}

/// A recording, made.
pub(super) struct Made {
    pub recorded: Recorded,
    pub plan: Plan,
    /// Its run in its environment.
    pub evidence: Evidence,
    /// What else its source has.
    pub existing: Vec<Stored>,
}

impl Workspace<'_> {
    /// `current` is the working tree's source. Only a recording of that one changes the plan.
    pub fn record(
        &self,
        lock: &Lock,
        settings: &Settings,
        current: &SourceId,
        mut draft: Draft<'_>,
    ) -> Result<Made> {
        let (options, source) = (draft.options, draft.subject.source.clone());
        let (mut existing, parked) = self.existing(&source, options.local)?;
        existing.extend(parked.iter().cloned());
        let (ci, at) = (self.ledger.host.ci(), self.time_after(&existing)?);
        let placement = place(&existing, options, draft.joining, ci.as_ref(), at)?;
        let holders = holders(&existing, &draft, &placement, ci.as_ref().map(|ci| &ci.job));

        let (transaction, mut notes) = match options.local {
            true => (Transaction::begin(&self.local_files, None)?, Vec::new()),
            false => self.begin(lock, settings)?,
        };
        let (old_plan, taken) = rayon::join(
            || self.store().plan(&self.ledger.cache),
            || self.take(settings, &transaction, &draft, &holders),
        );
        let (old_plan, mut taken) = (old_plan?, taken?);
        for (name, error) in std::mem::take(&mut taken.refused) {
            draft.problems.push(as_problem(&name, error, draft.command.is_some())?);
        }
        if let Some(error) = draft.objection.take() {
            return Err(error);
        }

        let holder = holders
            .iter()
            .find(|stamp| stamp.binding.reports.iter().any(|it| taken.held.first() == Some(&it.digest)));
        let (recording, evidence, unchanged) =
            match holder.filter(|_| taken.reports.is_empty() && draft.problems.is_empty()) {
                Some(holder)
                    if options
                        .exit_status
                        .is_some_and(|status| status != holder.binding.exit_status.unwrap_or(0)) =>
                {
                    return Err(Error::OtherExitStatus);
                }
                Some(holder) => {
                    let evidence = Stored::read_all(
                        in_run(&existing, &placement.run, &options.environment),
                        Depth::Brief,
                        None,
                    )?;
                    let recording = evidence
                        .recordings
                        .iter()
                        .find(|it| it.stamp.id == holder.id)
                        .expect("it is in this run");
                    (recording.clone(), evidence, true)
                }
                None => {
                    let binding = self.binding(&draft, &placement, at, &taken);
                    let recording =
                        Recording::new(Arc::new(Stamp { id: Digest::of(&[]).into(), binding }), taken.parsed);
                    let (recording, evidence) =
                        self.admit(&transaction, recording, &draft, &placement, (&existing, &parked))?;
                    (recording, evidence, false)
                }
            };

        let mut plan = old_plan.clone();
        if !options.local {
            notes.extend(self.unpark(&transaction, &parked)?);
            if !options.locked && source == *current {
                notes.extend(self.follow_tests(&mut plan, settings, &evidence, &existing, &recording)?);
                store::put_plan(&transaction, &old_plan, &plan)?;
            }
        }
        notes.extend(self.ledger.keep_out_of_git(&draft.not_source)?);
        let recorded = self.summary(&recording, unchanged, draft.gathered.passed_over, notes);
        transaction.commit()?;

        let mut made = Made { recorded: recorded?, plan, evidence, existing };
        let remembered = self.remember_recorded(&draft.gathered.inputs, &source);
        let tidied =
            remembered.and_then(|()| self.tidy(settings, [current, &source], &parked, recording.binding()));
        made.recorded.notes.extend(tidied.unwrap_or_else(|error| vec![Note::NotTidied(error.to_string())]));
        Ok(made)
    }

    fn take(
        &self,
        settings: &Settings,
        transaction: &Transaction<'_>,
        draft: &Draft<'_>,
        holders: &[&Arc<Stamp>],
    ) -> Result<Taken> {
        let held: HashSet<Digest> =
            holders.iter().flat_map(|stamp| &stamp.binding.reports).map(|report| report.digest).collect();
        let intake = Intake {
            masker: &self
                .ledger
                .masker(&settings.config, Some(self.root))?
                .with_command(draft.command.as_ref().map_or(&[], |it| &it.unmasked)),
            max_bytes: settings.config.max_report_bytes,
            exit_status: draft.options.exit_status,
            held: &held,
            sink: &|path, bytes| transaction.put(path, bytes),
            name: &|path| self.names(path),
        };
        intake.take(&draft.gathered.inputs)
    }

    /// What a binding calls a report, and what a message calls it.
    pub fn names(&self, path: Option<&Path>) -> (String, PathBuf) {
        let Some(path) = path else { return ("-".into(), "standard input".into()) };
        let name = self
            .relative(path)
            .unwrap_or_else(|| path.file_name().unwrap_or_default().to_string_lossy().into_owned());
        (name, path.strip_prefix(&self.ledger.dir).unwrap_or(path).into())
    }

    fn binding(
        &self,
        draft: &Draft<'_>,
        placement: &Placement,
        at: jiff::Timestamp,
        taken: &Taken,
    ) -> Binding {
        let ci = self.ledger.host.ci();
        Binding {
            origin: ci.as_ref().map(|ci| ci.origin).unwrap_or_default(),
            job: ci.map(|ci| ci.job),
            command: draft.command.as_ref().map(|command| command.words.clone()),
            command_digest: draft.command.as_ref().map(|command| command.digest),
            exit_status: draft.options.exit_status,
            local: draft.options.local,
            problems: draft.problems.clone(),
            ..bind(&draft.subject, placement, &draft.options.environment, at, taken)
        }
    }

    /// Settles the recording's run, refuses it if it conflicts there, and stages its folder.
    fn admit(
        &self,
        transaction: &Transaction<'_>,
        recording: Recording,
        draft: &Draft<'_>,
        placement: &Placement,
        (existing, parked): (&[Stored], &[Stored]),
    ) -> Result<(Recording, Evidence)> {
        let environment = &draft.options.environment;
        let index = store::to_stored(&recording.index(report::RULES_VERSION));
        let mut binding = recording.binding().clone();
        let mut evidence =
            Stored::read_all(in_run(existing, &placement.run, environment), Depth::Brief, None)?;
        let mut overlapping = evidence
            .recordings
            .iter()
            .filter(|other| placement.guessed && judge::shared_test(&recording, other));
        if let Some(other) = overlapping.find(|other| {
            other.binding().shard == binding.shard
                || judge::different_sharding(&other.binding().shard, &binding.shard)
        }) {
            // The whole suite again, split otherwise, is another run. So is one that the user cannot see.
            let unseen = parked.iter().any(|it| it.stamp().is_some_and(|stamp| stamp.id == other.stamp.id));
            let newest =
                newest_run(existing, None).filter(|run| in_run(existing, run, environment).is_empty());
            if unseen || other.binding().shard != binding.shard {
                binding.run = new_run(binding.at, self.ledger.host.ci().as_ref())?;
                evidence = Evidence::default();
            } else if let Some(run) = newest {
                binding.run = run.clone();
                evidence = Evidence::default();
            }
        }
        let stamp = put_recording(transaction, binding, index)?;
        let recording = Recording { stamp, ..recording };
        evidence.recordings.push(recording.clone());
        for run in Run::all(&evidence, environment) {
            judge::check_overlap(&run, |id| *id == recording.stamp.id)?;
        }
        Ok((recording, evidence))
    }

    fn summary(
        &self,
        recording: &Recording,
        unchanged: bool,
        passed_over: u64,
        mut notes: Vec<Note>,
    ) -> Result<Recorded> {
        let binding = recording.binding();
        let masked = binding.reports.iter().map(|report| report.masked).sum();
        let index = self.repo.index()?;
        // A line with `!` in a `.gitignore` outranks `.git/info/exclude`.
        let exposed = |path: &String| {
            index.has_file(path)
                || (self.root.join(path).is_file() && self.repo.is_ignored(path, false).is_ok_and(|it| !it))
        };
        let tracked: Vec<_> = binding
            .reports
            .iter()
            .filter(|it| it.masked > 0)
            .map(|it| it.path.clone())
            .filter(exposed)
            .collect();
        notes.extend((masked > 0).then_some(Note::Masked(masked)));
        notes.extend((!tracked.is_empty()).then_some(Note::ExposedSecrets(tracked)));
        notes.extend((passed_over > 0).then_some(Note::PassedOver(passed_over)));
        Ok(Recorded {
            recording: recording.stamp.id.clone(),
            unchanged,
            source: binding.source.clone(),
            run: binding.run.clone(),
            environment: binding.environment.clone(),
            shard: binding.shard.clone(),
            attempt: binding.attempt,
            reports: binding.reports.len() as u64,
            counts: recording.tests.iter().map(|test| test.outcome).collect(),
            problems: recording.problems(),
            masked,
            passed_over,
            notes,
        })
    }
}

/// The recordings whose reports, given again, change nothing.
fn holders<'a>(
    existing: &'a [Stored],
    draft: &Draft<'_>,
    placement: &Placement,
    job: Option<&crate::model::Job>,
) -> Vec<&'a Arc<Stamp>> {
    let entries = in_run(existing, &placement.run, &draft.options.environment);
    let shard = entries.iter().filter(|it| *it.shard() == placement.shard);
    let stamps = shard.clone().filter_map(|it| it.stamp()).filter(|stamp| stamp.binding.job.as_ref() == job);
    let repeats = |stamp: &&Arc<Stamp>| match (draft.options.attempt, draft.joining) {
        (Some(attempt), _) => stamp.binding.attempt == attempt.get(),
        (None, Joining::Record) => true,
        (None, Joining::Run) => stamp.binding.attempt == placement.attempt,
        // A retry may give the very same bytes. It is the last attempt again only if nothing was
        // run, declared or written since.
        (None, Joining::Retry) => {
            let recorded = std::time::UNIX_EPOCH
                + std::time::Duration::from_millis(stamp.binding.at.as_millisecond().unsigned_abs() + 1);
            draft.command.is_none()
                && shard.clone().all(|it| *it.at() <= stamp.binding.at)
                && draft
                    .gathered
                    .inputs
                    .iter()
                    .all(|input| written(input).is_none_or(|time| time <= recorded))
        }
    };
    stamps.filter(repeats).collect()
}

fn as_problem(name: &str, error: Error, lenient: bool) -> Result<Problem> {
    let why = match &error {
        _ if !lenient => return Err(error),
        Error::Report { source, .. } => source.to_string(),
        Error::ReportTooLarge { limit, .. } => {
            format!("it is larger than `max_report_bytes` in config.json, which is {limit}")
        }
        Error::Read { source, .. } => source.to_string(),
        _ => return Err(error),
    };
    Ok(Problem::new(ProblemKind::UnreadableReport, format!("{name}: {why}")))
}

/// A binding of reports that nothing more is known of.
pub(super) fn bind(
    subject: &Subject,
    placement: &Placement,
    environment: &crate::model::Environment,
    at: jiff::Timestamp,
    taken: &Taken,
) -> Binding {
    Binding {
        source: subject.source.clone(),
        source_claimed: subject.claimed,
        base: subject.base.clone(),
        changed: subject.changed.clone(),
        changed_omitted: subject.changed_omitted,
        run: placement.run.clone(),
        environment: environment.clone(),
        shard: placement.shard.clone(),
        attempt: placement.attempt,
        at,
        origin: Default::default(),
        job: None,
        command: None,
        command_digest: None,
        exit_status: None,
        reused: None,
        local: false,
        document: None,
        problems: Vec::new(),
        index: Digest::of(&[]),
        archives: taken.archives.clone(),
        reports: taken.reports.clone(),
    }
}

/// Ties a binding to its index, and stages their folder.
pub(super) fn put_recording(
    transaction: &Transaction<'_>,
    mut binding: Binding,
    index: Vec<u8>,
) -> Result<Arc<Stamp>> {
    binding.index = Digest::of(&index);
    let bytes = store::to_stored(&binding);
    let id = RecordingId::from(Digest::of(&bytes));
    let folder = layout::recording_folder(&binding.source, &binding.environment, &id);
    transaction.put_folder(&folder, &[(layout::BINDING, bytes), (layout::INDEX, index)])?;
    Ok(Arc::new(Stamp { id, binding }))
}
