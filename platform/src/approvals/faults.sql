select format('approval %s was given by %s, who counts as its requester', id, decided_by)
from approvals
where status = 'approved'
  and (requester_names && decider_names or lower(requested_by) = lower(decided_by))
