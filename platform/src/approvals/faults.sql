-- The requests, against the audit log's own account of them.
with steps as (
    select subject, action, actor from audit_log
    where action in ('approval.requested', 'approval.approved', 'approval.rejected')
)
select format('approval %s was given by %s, who counts as its requester', id, decided_by)
from approvals
where status = 'approved'
  and (requester_names && decider_names or lower(requested_by) = lower(decided_by))
union all
select format('approval %s is not in the audit log as asked by %s', id, requested_by)
from approvals a
where not exists (select from steps s
                  where (s.subject, s.action, s.actor)
                      = (a.id::text, 'approval.requested', a.requested_by))
union all
select format('approval %s is not in the audit log as %s by %s', id, status, decided_by)
from approvals a
where status in ('approved', 'rejected')
  and not exists (select from steps s
                  where (s.subject, s.action, s.actor)
                      = (a.id::text, 'approval.' || a.status, a.decided_by))
union all
select format('the audit log has %s for approval %s, which is %s',
              s.action, s.subject, coalesce(a.status, 'missing'))
from steps s left join approvals a on a.id::text = s.subject
where a.id is null or s.action not in ('approval.requested', 'approval.' || a.status)
