, keys (key) as (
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
-- Money that leaves the account adds to `system:bank`.
select (select coalesce(-sum(change), 0) from posting_legs join keys using (key)
        where account = 'bank' and effective_date <= $3)
     + (select coalesce(sum(amount), 0) from repayments where posted_on <= $3)
