select case
    when id is null then format('account number %s has entries but does not exist', account)
    else format('account %s holds %s minor units of %s but its entries sum to %s',
                id, balance, currency, coalesce(total, 0))
end
from accounts
full join (select account, sum(change) as total from entries group by account) as history
    on account = number
where balance is distinct from coalesce(total, 0)
