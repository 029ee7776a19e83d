select format('bank file %s was downloaded without approval %s', f.id, a.id)
from approvals a join bank_files f on f.id::text = a.subject
where a.action = 'bank_file.download' and f.downloaded_at is not null and a.status <> 'approved'
