//! Verdicts and the gate, how the plan changes, comparison and repetition.
//!
//! Everything here is a pure function of a plan, a policy and recordings. There is one judge,
//! `gate::judge`; every command is a view of its [`Judgement`].

mod admission;
mod compare;
mod environment;
mod evidence;
mod fold;
mod gate;
mod history;
mod indexed;
mod join;
mod plan_change;
mod plan_growth;
mod plan_request;
mod plan_union;
mod policy_change;
mod rename;
mod repetition;
mod result;
mod run;
mod trail;
mod unstable;
mod verdict;

pub use admission::Conflict;
pub use compare::{Change, ChangeKind, Comparison, Side, Slower};
pub use evidence::Stamp;
pub use history::{CommitChanges, Execution, FollowedTest, Latest, LogEntry, Unreadable};
pub use plan_change::{Demand, PlanChange, PlanChangeKind, PlanReview};
pub use plan_request::Objection;
pub use policy_change::{PolicyChange, PolicyChangeKind};
pub use rename::Rename;
pub use repetition::{FlakyRanking, RankedTest, RepeatedTest, Repetition, RepetitionKind, Tally};
pub use result::{Attempt, Context, EnvironmentResult, Judgement, Missing, Stale, TestResult};
pub use verdict::{Counts, Verdict};

pub(crate) use admission::{check_overlap, different_sharding, shared_test};
pub(crate) use compare::compare;
pub(crate) use evidence::{Evidence, Recording};
pub(crate) use gate::{Keep, Question, Scope, judge};
pub(crate) use indexed::{PlanSummary, judge_indexed};
pub(crate) use plan_change::Rules;
pub(crate) use plan_growth::{grow, loosen, tighten};
pub(crate) use plan_request::Request;
pub(crate) use plan_union::{adopt, unite};
pub(crate) use repetition::repeat;
pub(crate) use run::{Run, some_of};
