-- The postings are compared with the ledger elsewhere, so what holds of them here holds of it.
with steps as (
    select step || a.disbursement || '-' || a.attempt key, direction * a.amount amount, day,
           p.method, d.merchant_id, d.currency
    from payment_attempts a
    left join bank_payments p on p.end_to_end_id = a.payment
    join disbursements d on d.reference = a.disbursement,
    lateral (values ('bank-out:', 1, a.sent_on), ('bank-back:', -1, a.ended_on))
        steps (step, direction, day)
    where day is not null
), charges as (
    select 'bank-charge:' || p.end_to_end_id key, p.charge, p.merchant_id, p.currency, e.booked_on
    from bank_payments p left join bank_entries e on e.id = p.credit_entry
    where p.charge > 0
), explanations as (
    -- A repayment is posted with the disbursement that takes its adjustment.
    select step || x.entry_id || '-' || x.number key, direction * x.amount amount,
           direction * x.fee fee, x.kind, e.currency, e.booked_on
    from bank_explanations x join bank_entries e on e.id = x.entry_id,
         (values ('bank-entry:', 1), ('bank-entry-undone:', -1)) steps (step, direction)
    where x.kind <> 'repayment' and (direction = 1 or x.undone_at is not null)
), invoiced (key, merchant_id, currency, day, other_side, amount) as (
    -- What invoices and people's word add to `system:receivable`.
    select format('invoice-vat:%s-%s-%s', to_char(i.month, 'YYYY-MM'), m.code, i.revision), m.id,
           i.currency, (i.month + interval '1 month - 1 day')::date, 'vat', -i.late_vat
    from invoices i join merchants m on m.id = i.merchant_id where i.late_vat <> 0
    union all
    select p.posting_key, p.merchant_id, i.currency, p.paid_on, 'bank', p.amount
    from invoice_payments p join invoices i on i.id = p.invoice_id where p.entry_id is null
), changes (key, account, change) as (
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
                 ('offset', 'debt'),
                 ('opening_balance', 'opening')) other_sides (kind, account) using (kind)
    where disbursement is not null
    union all
    select key, account, side * amount
    from steps, lateral (values
        (case method when 'bank' then 'bank' when 'processor' then 'clearing' else 'debt' end, 1),
        ('merchant', -1)) sides (account, side)
    union all
    select key, account, side * charge
    from charges, (values ('bank', 1), ('expenses', -1)) sides (account, side)
    union all
    select key, account, change
    from explanations, lateral (values
        ('bank', -amount),
        ('expenses', -fee),
        (case kind when 'settlement' then 'clearing' when 'bank_charge' then 'expenses'
                   when 'invoice' then 'receivable' else 'suspense' end, amount + fee)
    ) legs (account, change)
    union all
    select key, account, change
    from invoiced, lateral (values ('receivable', amount), (other_side, -amount)) legs (account, change)
), unbalanced as (
    -- What is due counts up and what is queued counts down, so each account must come to nothing.
    select distinct key
    from (select key, account, change from changes
          union all
          select key, account, -change from posting_legs) both_sides
    where change <> 0
    group by key, account having sum(change) <> 0
), due (key, merchant_id, currency, effective_date) as (
    select 'disbursement:' || reference, merchant_id, currency, date from disbursements
    union all
    select key, merchant_id, currency, day from steps
    union all
    select key, merchant_id, currency, booked_on from charges
    union all
    select key, null, currency, booked_on from explanations
    union all
    select key, merchant_id, currency, day from invoiced
)
select format('posting %s %s', key, case
    when p.currency is null then 'was never queued'
    when due.currency is null then 'is for no disbursement, payment or entry'
    else 'differs from its disbursement, payment or entry'
end)
from due full join postings p using (key) left join unbalanced using (key)
where ((due.merchant_id, due.currency) is distinct from (p.merchant_id, p.currency)
       or due.effective_date <> p.effective_date or unbalanced.key is not null)
  -- periods.sql has these.
  and split_part(key, ':', 1) not in ('close', 'reopen')
union all
select format('posting %s is booked on %s, which follows no month that was closed', key, booked_on)
from postings
where booked_on <> effective_date
  and booked_on not in (select (month + interval '1 month')::date from periods)
union all
select format('merchant:%s is credited %s minor units, and is owed %s',
              (select reference from merchants where id = merchant_id), sum(credited), sum(owed))
from (
    select merchant_id, change credited, 0::int8 owed from posting_legs where account = 'merchant'
    union all
    select merchant_id, 0, unsent from disbursements where status in ('pending', 'returned')
) sides
group by merchant_id
having sum(credited) <> sum(owed)
