-- What went through this account. The queries that follow go on from here.
with entries as (
    select id, booked_on, open_amount, status, counterparty, text from bank_entries
    where account = $1 and currency = $2
), payments as (
    select end_to_end_id, merchant_id, amount, paid_on, debit_entry, credit_entry from bank_payments
    where method = 'bank' and currency = $2 and coalesce(account = $1, $4)
), repayments as (
    -- Each with its reversal, and the day on which a disbursement took it into the books.
    select a.key, a.written_id, a.day, a.amount, p.booked_on posted_on, x.entry_id
    from adjustments a
    join merchants m on m.id = a.merchant_id
    left join postings p on p.key = 'disbursement:' || a.disbursement
    left join bank_explanations x on x.adjustment_key = a.key and x.undone_at is null
    where a.kind = 'repayment' and m.currency = $2
      and case when x.entry_id is null then $4 else x.entry_id in (select id from entries) end
), keys (key) as (
    select step || a.disbursement || '-' || a.attempt
    from payments p join payment_attempts a on a.payment = p.end_to_end_id,
         unnest(array['bank-out:', 'bank-back:']) step
    union all
    select 'bank-charge:' || end_to_end_id from payments where credit_entry is not null
    union all
    select step || x.entry_id || '-' || x.number
    from bank_explanations x join entries e on e.id = x.entry_id,
         unnest(array['bank-entry:', 'bank-entry-undone:']) step
)
