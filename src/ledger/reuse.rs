//! `run --if-needed`: relies on a run of the same command that already passed on this source.
//!
//! On CI only runs that CI made count, and their reports are bound into this pipeline's run.

use itertools::Itertools;

use super::command_line::CommandLine;
use super::placement::in_run;
use super::recorder::{Subject, put_recording};
use super::run::judge_run;
use super::workspace::Workspace;
use super::{Ran, Result, RunOptions};
use crate::git::Snapshot;
use crate::judge::{Recording, Run};
use crate::model::{Binding, Gate, Plan};
use crate::report::{self, Depth};
use crate::store::{self, Lock, Settings, Stored};

impl Workspace<'_> {
    /// `None` if the command must run.
    #[expect(clippy::too_many_arguments, reason = "they are what `run` knows before its command starts")]
    pub fn reuse(
        &self,
        lock: &Lock,
        settings: &Settings,
        plan: &Plan,
        options: &RunOptions,
        command: &CommandLine,
        snapshot: &Snapshot,
        existing: &[Stored],
    ) -> Result<Option<Ran>> {
        let (record, ci) = (&options.record, self.ledger.host.ci());
        let trusted =
            |it: &&Stored| ci.is_none() || it.binding().is_none_or(|binding| binding.origin.is_ci());
        let candidates: Vec<_> =
            existing.iter().filter(|it| *it.environment() == record.environment).filter(trusted).collect();
        if !candidates
            .iter()
            .filter_map(|it| it.binding())
            .any(|binding| binding.command_digest == Some(command.digest))
        {
            return Ok(None);
        }
        let mut evidence = Stored::read_all(candidates, Depth::Brief, None)?;
        let runs = Run::all(&evidence, &record.environment);
        // Only the newest word on this shard counts: a later failure or a filtered run ends the reliance.
        let has_shard = |run: &&Run<'_>| {
            record.shard.is_none() || run.slots.iter().any(|slot| *slot.shard() == record.shard)
        };
        let Some(run) = runs.iter().rfind(has_shard) else { return Ok(None) };
        let slots: Vec<_> = run.slots.iter().filter(|slot| *slot.shard() == record.shard).collect();
        let first_attempts = slots.iter().filter(|slot| slot.binding().attempt == 1).collect_vec();
        let same_command =
            first_attempts.iter().any(|slot| slot.binding().command_digest == Some(command.digest));
        let judgement = judge_run(options, &snapshot.source, plan, settings, &evidence, run.id);
        if !same_command || judgement.gate != Gate::Pass {
            return Ok(None);
        }
        let relies_on = Some(run.id.clone());
        let newest = runs.last().map_or(run.id, |run| run.id);
        let into = record.run.as_ref().or(ci.as_ref().map(|ci| &ci.run)).unwrap_or(newest).clone();
        if into == *run.id {
            return Ok(Some(Ran { judgement, recorded: None, relies_on, notes: Vec::new() }));
        }
        if record.local
            || in_run(existing, &into, &record.environment).iter().any(|it| *it.shard() == record.shard)
        {
            return Ok(None);
        }

        let (transaction, notes) = self.begin(lock, settings)?;
        let (subject, at) = (Subject::of_snapshot(snapshot, false), self.time_after(existing)?);
        let mut reused = Vec::new();
        for (attempt, step) in (1..).zip(slots.chunk_by(|a, b| a.step == b.step)) {
            for slot in step {
                let binding = Binding {
                    base: subject.base.clone(),
                    changed: subject.changed.clone(),
                    changed_omitted: subject.changed_omitted,
                    run: into.clone(),
                    attempt,
                    at,
                    job: ci.as_ref().map(|ci| ci.job.clone()),
                    reused: Some(slot.recording.stamp.original().clone()),
                    ..slot.binding().clone()
                };
                let index = store::to_stored(&slot.recording.index(report::RULES_VERSION));
                reused.push(Recording {
                    stamp: put_recording(&transaction, binding, index)?,
                    ..slot.recording.clone()
                });
            }
        }
        transaction.commit()?;
        evidence.recordings.extend(reused);
        let judgement = judge_run(options, &snapshot.source, plan, settings, &evidence, &into);
        Ok(Some(Ran { judgement, recorded: None, relies_on, notes }))
    }
}
