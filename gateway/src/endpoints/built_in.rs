//! The endpoints file that publishes every operation as it is declared.

use super::{ANYONE, ByteSize};
use crate::api::{self, DEFAULT_BODY_LIMIT, Operation};

const HEADER: &str = r#"# The gateway publishes these endpoints and no others. Give it your own copy with REMIT_ENDPOINTS.
#
# method      GET, POST, PUT, PATCH or DELETE
# path        where to publish it; a {parameter} may move, and keeps its name
# operation   what it does: an operationId of /openapi.json
# roles       who may call it; the service behind it still refuses a role that may not
# body_limit  bytes, or text such as "64 KiB"; the default is "1 MiB"

endpoints = ["#;

/// The operations that the author of any endpoints file knew of. This list never grows.
pub(super) const FIRST_RELEASE: &str = "
    pay_user get_transactions check_health check_readiness get_jwks get_me issue_token create_key
    list_keys revoke_key rotate_signing_key create_account list_accounts get_account
    list_transactions deposit withdraw transfer transfer_batch reverse_transfer put_rates get_rates
    create_quote pay_quote upload_import list_imports get_import list_import_errors
    list_import_warnings download_import confirm_import void_import get_forecast create_merchant
    list_merchants get_merchant update_merchant create_plan list_plans create_order get_order
    create_refund start_run list_runs get_run list_disbursements get_disbursement
    list_disbursement_orders get_statement list_monthly_fees get_yearly_report get_monthly_report
    get_merchant_report get_overview create_bank_file list_bank_files get_bank_file
    download_bank_file mark_bank_file_paid cancel_bank_file return_disbursement list_audit_log
    verify repost";

pub fn built_in_file() -> String {
    let mut file = HEADER.to_owned();
    for group in api::operations().chunk_by(|one, next| one.group == next.group) {
        file += &format!("\n  # {}\n", group[0].group);
        file.extend(group.iter().map(entry));
    }
    file + "]\n"
}

fn entry(operation: &Operation) -> String {
    let Operation { method, path, name, body_limit, .. } = operation;
    let mut roles: Vec<_> = operation.roles.iter().map(|role| role.as_str()).collect();
    if operation.is_open() {
        roles.push(ANYONE);
    }
    let mut entry =
        format!(r#"method = "{method}", path = "{path}", operation = "{name}", roles = {roles:?}"#);
    if *body_limit != DEFAULT_BODY_LIMIT {
        entry += &format!(r#", body_limit = "{}""#, ByteSize(*body_limit));
    }
    format!("  {{ {entry} }},\n")
}
