select format('account %s has set aside %s minor units but its open pending transfers sum to %s',
              coalesce(accounts.id, open.sender_id), held, coalesce(total, 0))
from accounts
full join (
    select sender_id, currency, sum(amount) as total
    from transactions as pending
    where kind = 'pending' and not exists (select from transactions where settles = pending.id)
    group by sender_id, currency
) as open on (open.sender_id, open.currency) = (accounts.id, accounts.currency)
where held is distinct from coalesce(total, 0)
