use gateway::upload::unless_failed;
use proto::imports::Import;

#[test]
fn an_import_that_failed_is_a_problem_that_names_it() {
    for (code, status) in [("too_large", 413), ("gave_up", 422)] {
        let problem = unless_failed(Import {
            id: "7".into(),
            status: "failed".into(),
            error_code: Some(code.into()),
            error: Some("the cause".into()),
            ..Default::default()
        })
        .unwrap_err();
        assert_eq!((problem.status.as_u16(), &*problem.code), (status, code));
        assert_eq!((&*problem.detail, problem.import_id.as_deref()), ("the cause", Some("7")));
    }
}
