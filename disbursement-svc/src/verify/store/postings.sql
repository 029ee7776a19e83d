-- The postings are compared with the ledger elsewhere, so what holds of them here holds of it.
with changes (key, account, change) as (
    select 'disbursement:' || reference, account, change
    from disbursements, lateral (values
        ('merchant', amount::numeric),
        ('clearing', refunds::numeric - gross),
        ('debt', debt_in::numeric - debt_out),
        ('revenue', charges),
        ('vat', vat),
        ('reserve', reserve_held::numeric - reserve_released)) legs (account, change)
    union all
    -- Fees, and commission that is given back, are in `charges`.
    select 'disbursement:' || disbursement, account, -amount
    from adjustments
    join (values ('chargeback', 'clearing'),
                 ('cancellation', 'clearing'),
                 ('refund_reversal', 'clearing'),
                 ('goodwill', 'expenses'),
                 ('write_off', 'expenses'),
                 ('repayment', 'bank'),
                 ('opening_balance', 'opening')) other_sides (kind, account) using (kind)
    where disbursement is not null
    union all
    select step || end_to_end_id, account, direction * side * amount
    from bank_payments,
         (values ('bank-out:', 1), ('bank-back:', -1)) steps (step, direction),
         (values ('bank', 1), ('merchant', -1)) sides (account, side)
    where step = 'bank-out:' or state <> 'live'
), unbalanced as (
    -- What is due counts up and what is queued counts down, so each account must come to nothing.
    select distinct key
    from (select key, account, change from changes
          union all
          select key, account, -change from posting_legs) both_sides
    group by key, account having sum(change) <> 0
), due (key, merchant_id, currency, effective_date) as (
    select 'disbursement:' || reference, merchant_id, currency, date from disbursements
    union all
    select step || p.end_to_end_id, d.merchant_id, d.currency, null
    from bank_payments p
    join disbursements d on d.reference = p.disbursement,
    (values ('bank-out:'), ('bank-back:')) steps (step)
    where step = 'bank-out:' or p.state <> 'live'
)
select format('posting %s %s', key, case
    when p.currency is null then 'was never queued'
    when due.currency is null then 'is for no disbursement or payment'
    else 'differs from its disbursement or payment'
end)
from due full join postings p using (key) left join unbalanced using (key)
where (due.merchant_id, due.currency) is distinct from (p.merchant_id, p.currency)
   or due.effective_date <> p.effective_date or unbalanced.key is not null
union all
select format('merchant:%s is credited %s minor units, and is owed %s',
              (select reference from merchants where id = merchant_id), sum(credited), sum(owed))
from (
    select merchant_id, change credited, 0::int8 owed from posting_legs where account = 'merchant'
    union all
    select merchant_id, 0, amount from disbursements where status in ('pending', 'returned')
) sides
group by merchant_id
having sum(credited) <> sum(owed)
