select format('in account %s, transaction %s leaves %s minor units instead of %s',
              (select id from accounts where number = account), transaction_id, balance_after, due)
from (
    select account, transaction_id, balance_after,
        change::numeric + lag(balance_after, 1, 0::int8) over (partition by account order by at) as due
    from entries
) as steps
where balance_after <> due
