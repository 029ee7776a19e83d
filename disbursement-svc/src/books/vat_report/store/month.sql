-- The rows of the month that starts on $1. Each merchant's charges come from its invoice, or else
-- from the close, or else, while the month is open, from what is booked in it so far.
with period as (
    select id from periods where month = $1 and closed_at is not null and reopened_at is null
), invoiced as (
    select merchant_id, currency, charges, buyer ->> 'vat_id' vat_id from invoices i
    where month = $1 and reason is null
      and not exists (select from invoices later
                      where (later.merchant_id, later.month, later.revision)
                            = (i.merchant_id, $1, i.revision + 1))
), not_invoiced as (
    select merchant_id, currency, vat_category, vat_rate, net from period_charges c
    where period_id = (select id from period)
      and (select count(*) from invoices where merchant_id = c.merchant_id and month = $1) % 2 = 0
    union all
    select merchant_id, (select currency from merchants where id = merchant_id), vat_category,
           vat_rate, sum(amount)
    from (select d.merchant_id, d.vat_category, d.vat_rate, d.charges amount
          from postings p join disbursements d on d.reference = split_part(p.key, ':', 2)
          where p.kind = 'disbursement'
            and p.booked_on >= $1 and p.booked_on < ($1 + interval '1 month')::date
          union all
          select merchant_id, vat_category, vat_rate, amount from recorded_fees
          where booked_on >= $1 and booked_on < ($1 + interval '1 month')::date) so_far
    where not exists (select from period)
    group by merchant_id, vat_category, vat_rate having sum(amount) <> 0
), charged as (
    select i.currency, c.vat_category, c.vat_rate, c.commission + c.minimum_fees + c.other_fees net,
           c.vat, case when c.vat_category = 'reverse_charge' then i.vat_id end vat_id
    from invoiced i, jsonb_to_recordset(i.charges) c (
        vat_rate numeric, vat_category text, commission int8, minimum_fees int8, other_fees int8,
        vat int8)
    union all
    select currency, vat_category, vat_rate, net, round(vat_rate * net),
           case when vat_category = 'reverse_charge' then (
               select upper(regexp_replace(vat_id, '[\s.-]', '', 'g')) from merchants
               where id = merchant_id) end
    from not_invoiced
), summed as (
    select currency, vat_category, vat_rate, vat_id, sum(net) net, sum(vat) vat,
           concat_ws(' ', currency, vat_category = 'reverse_charge', vat_category,
                     round(vat_rate, 12), vat_id) collate "C" place
    from charged group by currency, vat_category, vat_rate, vat_id
)
select $1 as month, place, currency, vat_category, vat_rate, vat_id, net, vat,
       exists (select from period) closed
from summed where place > $2 order by place limit $3
