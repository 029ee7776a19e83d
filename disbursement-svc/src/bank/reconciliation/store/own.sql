-- What went through this account. The queries that follow go on from here.
with entries as (
    select id, booked_on, open_amount, status, counterparty, text from bank_entries
    where account = $1 and currency = $2
), payments as (
    select end_to_end_id, merchant_id, amount, paid_on, debit_entry, credit_entry from bank_payments
    where method = 'bank' and currency = $2 and coalesce(account = $1, $4)
), repayments as (
    -- Each with its reversal, and the day on which a disbursement took it into the books.
    select a.key, a.written_id, a.day, a.amount, d.date posted_on, x.entry_id
    from adjustments a
    join merchants m on m.id = a.merchant_id
    left join disbursements d on d.reference = a.disbursement
    left join bank_explanations x on x.adjustment_key = a.key and x.undone_at is null
    where a.kind = 'repayment' and m.currency = $2
      and case when x.entry_id is null then $4 else x.entry_id in (select id from entries) end
)
