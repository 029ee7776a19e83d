with faulty (transaction_id) as (
    -- An account whose categories cancel out has legs and no entry.
    select transaction_id
    from (
        select transaction_id, account, sum(change) as total
        from internal_legs group by transaction_id, account
    ) as legs
    full join (
        select transaction_id, account, change
        from entries join accounts on number = account where folded_id is not null
    ) as booked using (transaction_id, account)
    where coalesce(total, 0) <> coalesce(change, 0)
    union
    select transaction_id
    from internal_legs left join transactions on id = transaction_id
    where internal_legs.effective_date is distinct from transactions.effective_date
    union
    select id from transactions
    where kind not in ('posting', 'journal') and effective_date <> (created_at at time zone 'UTC')::date
)
select format('the journal is wrong about %s',
              case kind when 'posting' then 'posting ' || request_id
                  else 'transaction ' || transaction_id end)
from faulty left join transactions on id = transaction_id
