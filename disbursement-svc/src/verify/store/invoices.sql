with lines as (
    select i.id, c.vat_rate, c.vat_category, c.commission, c.minimum_fees, c.other_fees, c.vat,
           c.commission + c.minimum_fees + c.other_fees net
    from invoices i, jsonb_to_recordset(i.charges) c (
        vat_rate numeric, vat_category text, commission int8, minimum_fees int8, other_fees int8,
        vat int8)
), summed as (
    select id, sum(commission) commission, sum(minimum_fees) minimum_fees,
           sum(other_fees) other_fees, sum(net) net, sum(vat) vat,
           bool_and(vat = round(vat_rate * net)) is_rounded_once
    from lines group by id
), booked as (
    select period_id, month, merchant_id, currency, sum(commission) commission,
           sum(minimum_fees) minimum_fees, sum(other_fees) other_fees, sum(vat) vat,
           sum(net_taken + vat_taken) taken
    from closed_charges group by period_id, month, merchant_id, currency
), numbered as (
    select number, sequence, revision, late_vat,
           lag(sequence, 1, 0::int8) over (order by sequence) sequence_before,
           lag(revision, 1, 0) over same_month revision_before,
           lag(late_vat) over same_month late_vat_before
    from invoices window same_month as (partition by merchant_id, month order by sequence)
)
select format('invoice %s %s', number, case
    when sequence <> sequence_before + 1 then 'follows a gap in the numbers'
    when revision <> revision_before + 1 then 'is out of turn for its merchant and month'
    when revision % 2 = 0 and late_vat <> -late_vat_before then 'does not mirror what it cancels'
    else 'has not the number that it was given'
end)
from numbered
where sequence <> sequence_before + 1 or revision <> revision_before + 1
   or revision % 2 = 0 and late_vat <> -late_vat_before
   or substring(number from '[0-9]+$')::numeric is distinct from sequence
union all
select format('invoice %s %s', i.number, case
    when b.period_id is null then 'is for no charges of a closed month'
    else 'differs from what was booked'
end)
from invoices i
left join summed s using (id)
left join booked b using (period_id, month, merchant_id, currency),
lateral (select case when i.reason is null then 1 else -1 end sign) mirrored
where (s.commission, s.minimum_fees, s.other_fees, i.vat - i.late_vat, i.taken)
      is distinct from (sign * b.commission, sign * b.minimum_fees, sign * b.other_fees,
                        sign * b.vat, sign * b.taken)
   or (i.net, i.vat, true) is distinct from (s.net, s.vat, s.is_rounded_once)
union all
-- An explanation from before there were invoices has no payments, and is left alone.
select format('bank entry %s is not the sum of the invoices that it pays', p.entry_id)
from (select entry_id, sum(amount) amount from invoice_payments
      where entry_id is not null group by entry_id) p
left join bank_explanations x on x.entry_id = p.entry_id and x.undone_at is null and x.kind = 'invoice'
where p.amount <> coalesce(x.amount, 0)
union all
select format('payment %s of invoice %s differs from its posting, or from what it undoes',
              p.number, (select number from invoices where id = p.invoice_id))
from invoice_payments p
left join postings on postings.key = p.posting_key
left join invoice_payments undone
    on (undone.merchant_id, undone.month, undone.number) = (p.merchant_id, p.month, p.undoes)
where p.booked_on is distinct from postings.booked_on
   or p.undoes is not null and undone.amount is distinct from -p.amount
