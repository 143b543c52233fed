//! `init`, `fsck` and `prune`.

use serde_json::json;
use testledger::render::words::{Step, plural};
use testledger::{DEFAULT_KEEP_DAYS, FsckOptions, Note};

use crate::cli::{Context, Exit, Failure};

#[derive(clap::Args)]
#[command(after_help = "\
Example: testledger init
Exit: 0 the store exists, 2 not a repository")]
pub struct InitArgs {}

pub fn init(context: &Context) -> Result<Exit, Failure> {
    let output = context.output(&[])?;
    let mut notes = context.ledger.init()?;
    let created = notes.extract_if(.., |note| *note == Note::Created).count() > 0;
    context.notes(&notes);
    output.result(&json!({ "created": created, "notes": notes }), false, |page| {
        page.say(if created { "created .testledger/" } else { ".testledger/ exists already" })?;
        page.step(&Step {
            advice: "run the tests".into(),
            command: Some("testledger run -- YOUR-TEST-COMMAND".into()),
        })
    })?;
    Ok(Exit::OK)
}

#[derive(clap::Args)]
#[command(after_help = "\
Example: testledger fsck --history
Exit: 0 sound, 2 damaged")]
pub struct FsckArgs {
    /// Also find evidence that a commit changed, or removed other than by pruning [default: HEAD]
    #[arg(long, value_name = "RANGE", num_args = 0..)]
    history: Option<Vec<String>>,
    /// Restore what history has, and settle Git's conflicts among runs and objects
    #[arg(long)]
    repair: bool,
}

pub fn fsck(args: FsckArgs, context: &Context) -> Result<Exit, Failure> {
    let output = context.output(&[])?;
    let options = FsckOptions { history: args.history, repair: args.repair };
    let checkup = context.working("checking", || context.ledger.fsck(&options))?;
    output.result(&checkup, false, |page| {
        checkup.repaired.iter().try_for_each(|path| page.say(format_args!("repaired  {path}")))?;
        checkup.spare.iter().try_for_each(|path| page.say(format_args!("spare     {path}")))?;
        for fault in &checkup.faults {
            let commit = fault.commit.as_ref().map(|commit| format!("commit {} ", commit.short())).unwrap_or_default();
            page.say(format_args!("damaged   {commit}{}", fault.message))?;
        }
        let commits = options.history.as_ref().map(|_| format!(", {}", plural(checkup.commits, "commit"))).unwrap_or_default();
        let verdict = if checkup.faults.is_empty() { "sound".into() } else { plural(checkup.faults.len(), "fault") };
        page.say(format_args!("{verdict}: checked {}, {}{commits}", plural(checkup.recordings, "recording"), plural(checkup.objects, "object")))?;

        let step = |advice: &str, command: String| Step { advice: advice.into(), command: Some(command) };
        let in_history = checkup.faults.iter().find_map(|fault| fault.commit.as_ref());
        match (checkup.faults.iter().any(|fault| fault.commit.is_none()), in_history) {
            (false, None) => Ok(()),
            (true, _) if options.repair => {
                let advice = "history cannot mend these; correct an edited file, or delete a damaged recording's folder and run its tests again";
                page.step(&Step { advice: advice.into(), command: None })
            }
            (true, _) => page.step(&step("restore from history", "testledger fsck --repair".into())),
            (false, Some(_)) if !options.repair => page.step(&step("bring the evidence back", "testledger fsck --history --repair".into())),
            (false, Some(commit)) => {
                page.step(&step("those commits stay as they are; from now on check", format!("testledger fsck --history {}..", commit.short())))
            }
        }
    })?;
    Ok(if checkup.faults.is_empty() { Exit::OK } else { Exit::BAD_INPUT })
}

#[derive(clap::Args)]
#[command(after_help = "\
It drops only runs of other sources that HEAD's parent already held. Prune on the main line only.

Example: testledger prune --keep-days 14 && git add .testledger && git commit -m \"Prune old runs\"
Exit: 0 done, 2 bad input or a damaged store")]
pub struct PruneArgs {
    /// Keep runs younger than N days; 0 means any age may go
    #[arg(long, value_name = "N", default_value_t = DEFAULT_KEEP_DAYS)]
    keep_days: u32,
    /// Say what would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn prune(args: PruneArgs, context: &Context) -> Result<Exit, Failure> {
    let output = context.output(&[])?;
    let pruned = context.working("pruning", || context.ledger.prune(args.keep_days, args.dry_run))?;
    output.result(&pruned, false, |page| {
        if pruned.recordings + pruned.objects == 0 {
            return page.say("nothing to prune");
        }
        let verb = if pruned.dry_run { "would prune" } else { "pruned" };
        let (recordings, sources) =
            (plural(pruned.recordings, "recording"), plural(pruned.sources.len(), "source"));
        let objects =
            format!("{} ({})", plural(pruned.objects, "object"), indicatif::HumanBytes(pruned.bytes));
        page.say(format_args!("{verb} {recordings} of {sources}, and {objects}; history keeps them"))
    })?;
    Ok(Exit::OK)
}
