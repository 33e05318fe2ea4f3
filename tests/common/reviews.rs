//! Small reviews, written by hand.

use plancause::plan::{Action, Diagnostic, Location};
use plancause::review::prose::code;
use plancause::review::*;

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

pub fn cause(id: &str, risk: Risk, members: &[&str]) -> Cause {
    let impact = |address: &&str| Impact {
        address: address.to_string(),
        moved_from: None,
        resource_type: address.rsplit('.').nth(1).unwrap_or_default().into(),
        action: Action::Replace,
        loses: Loss::Data,
        holds: None,
        risk,
        forced_by: strings(&["name"]),
        notes: Vec::new(),
    };
    let location = Some(Location { file: "main.tf".into(), line: 3 });
    let hop = |member: &&str| Hop {
        from: members[0].into(),
        to: member.to_string(),
        attribute: "name".into(),
        location: location.clone(),
        inferred: false,
    };
    Cause {
        consequences: Vec::new(),
        id: id.into(),
        kind: CauseKind::ForcedAttribute,
        risk,
        avoidable: false,
        confidence: Confidence::Proven,
        caveat: None,
        introduced: None,
        edits: Vec::new(),
        roots: strings(&members[..1]),
        members: strings(members),
        title: format!("{} is replaced", code(members[0])),
        summary: format!("A new name forces {}.", code(members[0])),
        account: None,
        chain: members[1..].iter().map(hop).collect(),
        location,
        remedies: vec![Remedy {
            summary: "Keep the old name.".into(),
            code: Some(format!("terraform state show {}", members[0])),
            language: Some(Language::Shell),
            ..Remedy::default()
        }],
        impacts: members.iter().map(impact).collect(),
    }
}

pub fn finding(id: &str, rule: &str, address: &str) -> Finding {
    Finding {
        patch: Vec::new(),
        cause: None,
        id: id.into(),
        rule: rule.into(),
        address: address.into(),
        risk: Risk::Medium,
        summary: format!("{} loses access for a moment.", code(address)),
        fix: "Add the new grant first.".into(),
        code: None,
        language: None,
        location: None,
        users: Vec::new(),
        hidden_users: 0,
    }
}

pub fn review(causes: Vec<Cause>, findings: Vec<Finding>) -> Review {
    let risks = causes.iter().map(|cause| cause.risk).chain(findings.iter().map(|one| one.risk));
    let replace = causes.iter().map(|cause| cause.members.len()).sum();
    Review {
        status: Status::Complete,
        risk: risks.max().unwrap_or_default(),
        counts: Counts { update: 1, replace, ..Counts::default() },
        causes,
        data_loss: Vec::new(),
        moved: Vec::new(),
        findings,
        failure: None,
        partial: None,
        notes: Vec::new(),
    }
}

pub fn harmless() -> Review {
    review(Vec::new(), Vec::new())
}

pub fn destroying(id: &str, risk: Risk, members: &[&str]) -> Review {
    review(vec![cause(id, risk, members)], Vec::new())
}

pub fn dangerous(id: &str) -> Review {
    destroying(id, Risk::High, &["aws_db_instance.main"])
}

pub fn partial(id: &str) -> Review {
    let partial = Some(Partial { id: id.into(), summary: "The plan is targeted.".into() });
    Review { status: Status::Partial, partial, ..harmless() }
}

pub fn failed(log: &str) -> Review {
    let failure = Some(Failure {
        rule: "unexplained".into(),
        summary: "The run failed with 1 error.".into(),
        fix: "Read the error.".into(),
        code: None,
        language: None,
        diagnostics: vec![Diagnostic {
            summary: log.into(),
            detail: log.into(),
            ..Default::default()
        }],
    });
    Review {
        status: Status::Failed,
        risk: Risk::High,
        counts: Counts::default(),
        failure,
        ..harmless()
    }
}
