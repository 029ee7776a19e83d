-- Sums are numeric, so that a wild value is reported and does not overflow.
with payments as not materialized (
    select id, created_at, sender_id, recipient_id, amount, currency, target_amount, target_currency
    from transactions where kind not in ('posting', 'journal', 'pending', 'release', 'expiry')
), due as (
    select id, created_at as at, sender_id as account_id, currency, -amount::numeric as change
    from payments
    union all
    select id, created_at, recipient_id, coalesce(target_currency, currency),
        coalesce(target_amount, amount)
    from payments
    union all
    select id, created_at, leg.account_id, leg.currency, leg.change
    from transactions,
        lateral (
            select case when kind = 'reversal' then 0 else spread_amount::numeric end as kept,
                case when kind = 'reversal' then spread_amount::numeric else 0 end as returned
        ) as spread,
        lateral (
            values ('system:revenue', currency, -returned),
                ('system:conversion', currency, amount + returned),
                ('system:conversion', target_currency, -(target_amount + kept)),
                ('system:revenue', target_currency, kept)
        ) as leg (account_id, currency, change)
    where num_nonnulls(rate, target_amount, target_currency, spread_amount) > 0
        and leg.change is distinct from 0
), booked as (
    select transaction_id as id, at, accounts.id as account_id, currency, change
    from entries left join accounts on number = account
    where not of_posting
)
select distinct format('transaction %s disagrees with its entries', id)
from due full join booked using (id, at, account_id, currency)
where due.change is distinct from booked.change or due.change is null
