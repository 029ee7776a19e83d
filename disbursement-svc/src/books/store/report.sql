-- By year, and also by month if $1 and by merchant if $2. The months from $3 to $4, of the merchant
-- $5 or of all, in $6 rows at most.
with parts as (
    select month, null::int4 merchant_id, currency, disbursements, amount_disbursed, order_fees,
           monthly_fees, monthly_fees_amount, 0::numeric amount_unpaid
    from month_totals where not $2 and $5 is null
    union all
    select month, merchant_id, (select currency from merchants where id = merchant_id),
           disbursements, amount_disbursed, order_fees, (fee > 0)::int4, fee, 0
    from merchant_months where $2 and $5 is null or merchant_id = $5
    union all
    select date_trunc('month', date::timestamp)::date, merchant_id, currency, 0, 0, 0, 0, 0, amount
    from (select date, case when $2 then merchant_id end merchant_id, currency, sum(amount) amount
          from unpaid_amounts where $5 is null or merchant_id = $5
          group by 1, 2, 3) by_day
)
select date_part('year', parts.month)::int4 as year, case when $1 then parts.month end as month,
       case when $2 then (select reference from merchants where id = merchant_id) end collate "C"
           merchant_reference,
       currency collate "C" currency, sum(disbursements)::int8 disbursements,
       sum(amount_disbursed) amount_disbursed, sum(amount_unpaid) amount_unpaid,
       sum(order_fees) order_fees, sum(monthly_fees)::int8 monthly_fees,
       sum(monthly_fees_amount) monthly_fees_amount
from parts
where parts.month between $3 and $4
group by 1, 2, 3, 4 having sum(disbursements) > 0 or sum(monthly_fees) > 0
order by 1, 2, 3, 4 limit $6
