-- The postings are compared with the ledger elsewhere, so what holds of them here holds of it.
with due (key, merchant_id, currency, merchant, clearing, debt, revenue, bank) as (
    select 'disbursement:' || reference, merchant_id, currency, amount, refunds::numeric - gross,
           debt_in::numeric - debt_out, fees::numeric + minimum_fees, 0::int8
    from disbursements
    union all
    select step || p.end_to_end_id, d.merchant_id, d.currency, -to_bank, 0, 0, 0, to_bank
    from bank_payments p
    join disbursements d on d.reference = p.disbursement,
    lateral (values ('bank-out:', p.amount), ('bank-back:', -p.amount)) steps (step, to_bank)
    where step = 'bank-out:' or p.state <> 'live'
)
select format('posting %s %s', key, case
    when p.currency is null then 'was never queued'
    when due.currency is null then 'is for no disbursement or payment'
    else 'differs from its disbursement or payment'
end)
from due full join postings p using (key)
where (due.merchant_id, due.currency, due.merchant, due.clearing, due.debt, due.revenue, due.bank)
      is distinct from (p.merchant_id, p.currency, p.merchant, p.clearing, p.debt, p.revenue, p.bank)
union all
select format('merchant:%s is credited %s minor units, and is owed %s',
              (select reference from merchants where id = merchant_id), sum(credited), sum(owed))
from (
    select merchant_id, merchant credited, 0::int8 owed from postings
    union all
    select merchant_id, 0, amount from disbursements where status in ('pending', 'returned')
) sides
group by merchant_id
having sum(credited) <> sum(owed)
