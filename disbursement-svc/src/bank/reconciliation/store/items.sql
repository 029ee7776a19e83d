, payment_sides as (
    -- How much of each payment is out of the account, by the books and by the bank. The charge on
    -- a return counts on both sides at once.
    select p.end_to_end_id, p.merchant_id, tries.sent_on, tries.by_books, tries.has_ended,
           -- $5 is the day on which the first statement opens.
           coalesce(p.paid_on <= $5, false) and debit.id is null is_history,
           p.amount * (coalesce(debit.booked_on <= $3, false)::int4
                       - coalesce(credit.booked_on <= $3, false)::int4) by_bank
    from payments p
    join (select payment, min(sent_on) sent_on, coalesce(bool_or(ended_on <= $3), false) has_ended,
                 sum(amount * ((sent_on <= $3)::int4 - coalesce(ended_on <= $3, false)::int4))
                     by_books
          from payment_attempts group by payment) tries on tries.payment = p.end_to_end_id
    left join entries debit on debit.id = p.debit_entry
    left join entries credit on credit.id = p.credit_entry
), items (rank, kind, reference, day, amount, detail) as (
    select 0, 'opening_balance', '', min(sent_on), sum(by_books - by_bank),
           'Payments that were marked paid before the first statement'
    from payment_sides where is_history
    union all
    select rank, kind, end_to_end_id, sent_on, by_books - by_bank,
           format(detail, (select reference from merchants where id = merchant_id))
    from payment_sides
    join (values (1, 'payment_in_transit', 'Paid to %s in the books, and not yet debited'),
                 (2, 'return_in_transit', 'Back from %s in the books, and not yet credited'),
                 (3, 'booked_apart', 'The bank has booked a step of a payment to %s that the books '
                                     'have on a later day, or not at all')
         ) kinds (rank, kind, detail)
        on rank = case when by_books > by_bank and by_bank = 0 then 1
                       when by_books < by_bank and has_ended then 2
                       else 3 end
    where by_books <> by_bank and not is_history
    union all
    select 4, 'repayment', min(r.written_id), min(r.day),
           coalesce(min(e.open_amount) filter (where e.booked_on <= $3), 0)
               - coalesce(sum(r.amount) filter (where r.posted_on <= $3), 0),
           'A repayment enters the books with the merchant''s next payout'
    from repayments r left join entries e on e.id = r.entry_id
    group by r.key
    union all
    select 5, 'unmatched_entry', id::text, booked_on, open_amount,
           concat_ws(': ', nullif(counterparty, ''), nullif(text, ''))
    from entries where status = 'unmatched' and booked_on <= $3
    union all
    select 6, 'closed_month', split_part(key, ':', 2), effective_date, -change,
           'Its month was closed, so the books have it on ' || booked_on
    from posting_legs join keys using (key)
    where account = 'bank' and effective_date <= $3 and booked_on > $3
), numbered as (
    select rank, kind, reference, day, amount, detail,
           least(row_number() over (partition by rank order by day, reference), 1001) place
    from items where amount <> 0
)
select kind, case when count(*) = 1 then min(reference) else '' end reference, min(day) as day,
       sum(amount) amount,
       case when count(*) = 1 then min(detail) else count(*) || ' more' end detail
from numbered group by rank, kind, place order by rank, place
