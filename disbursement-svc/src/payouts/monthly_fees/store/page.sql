-- After the month $1 and the merchant $2, of the merchant $3 or of all, $4 rows.
select merchant_id, m.reference merchant_reference, month, m.currency, commission, minimum, fee, mode,
       case when exists (select from fee_entries e
                         where (e.merchant_id, e.month) = (t.merchant_id, t.month)
                           and disbursement is null and billed_in is null) then 'awaits_payout'
            when is_invoiced is null then 'deducted'
            when is_invoiced then 'invoiced'
            else 'awaits_invoice' end status
from merchant_months t
join merchants m on m.id = t.merchant_id,
-- The months on whose invoices its parts belong. An even revision cancels the one before it.
lateral (
    select bool_and(coalesce((select max(revision) % 2 = 1 from invoices i
                              where (i.merchant_id, i.month) = (t.merchant_id, billed.month)),
                             false)) is_invoiced
    from (select date_trunc('month', booked_on::timestamp)::date as month from recorded_fees r
          where (r.merchant_id, r.month) = (t.merchant_id, t.month)
          union
          select p.month from fee_entries e join periods p on p.id = e.billed_in
          where (e.merchant_id, e.month) = (t.merchant_id, t.month)) billed) invoiced
where fee > 0 and (month, merchant_id) > ($1, $2) and ($3 is null or merchant_id = $3)
order by month, merchant_id limit $4
