select format('posting %s disagrees with its entries', coalesce(request_id, transaction_id::text))
from (
    select id, request_id, amount, currency, created_at
    from transactions where kind in ('posting', 'journal')
) as postings
full join (
    select transaction_id, sum(change) as total, sum(greatest(change, 0)) as credited,
        array_agg(distinct currency) as currencies, array_agg(distinct at) as times
    from entries left join accounts on number = account
    where of_posting
    group by transaction_id
) as legs on transaction_id = id
where amount is distinct from coalesce(credited, 0)
    or total <> 0
    or currencies <> array[currency]
    or times <> array[created_at]
