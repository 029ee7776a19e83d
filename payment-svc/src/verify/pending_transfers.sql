with pending as (
    select id, created_at, created_at + expires_in * interval '1 second' as expires_at,
        sender_id, recipient_id, amount, currency
    from transactions where kind = 'pending'
), ends as (
    select id, settles, kind, created_at, sender_id, recipient_id, amount, currency
    from transactions where kind in ('capture', 'release', 'expiry')
)
select format('%s %s disagrees with pending transfer %s', ends.kind, ends.id, ends.settles)
from ends left join pending on pending.id = ends.settles
where (ends.sender_id, ends.recipient_id, ends.currency)
        is distinct from (pending.sender_id, pending.recipient_id, pending.currency)
    or ends.amount > pending.amount
    or (ends.kind <> 'capture' and ends.amount <> pending.amount)
    or (ends.kind = 'expiry' and ends.created_at < pending.expires_at)
union all
select format('pending transfer %s is listed wrongly', coalesce(pending.id, listed.id))
from pending
full join pending_transfers as listed on listed.id = pending.id
left join ends on ends.settles = pending.id
where (listed.created_at, listed.expires_at, listed.sender_id, listed.recipient_id, listed.status)
    is distinct from (
        pending.created_at, pending.expires_at, pending.sender_id, pending.recipient_id,
        case ends.kind
            when 'capture' then 'captured' when 'release' then 'released' when 'expiry' then 'expired'
            else 'pending'
        end
    )
