-- The months from $1 to $2, of the merchant $3 or of all, after the year $4 and the reference $5.
-- Each year walks the merchants in order of reference until the page of $6 rows is full.
with months as (
    select min(month) first, max(month) last from merchant_months where month between $1 and $2
)
select year, null::date as month, merchant_reference, currency, disbursements, amount_disbursed,
       order_fees, monthly_fees, monthly_fees_amount,
       (select coalesce(sum(amount), 0) from unpaid_amounts
        where merchant_id = page.id
          and date_trunc('month', date::timestamp)::date
              between greatest($1, make_date(year, 1, 1)) and least($2, make_date(year, 12, 1))
       ) amount_unpaid
from months,
     generate_series(greatest(extract(year from first)::int4, $4), extract(year from last)::int4)
         as year,
     lateral (
         select m.id, m.reference collate "C" merchant_reference, m.currency, disbursements,
                amount_disbursed, order_fees, monthly_fees, monthly_fees_amount
         from merchants m, lateral (
             select sum(disbursements)::int8 disbursements, sum(amount_disbursed) amount_disbursed,
                    sum(order_fees) order_fees, count(*) filter (where fee > 0) monthly_fees,
                    sum(fee) monthly_fees_amount
             from merchant_months
             where merchant_id = m.id and (disbursements > 0 or fee > 0)
               and month between greatest($1, make_date(year, 1, 1))
                             and least($2, make_date(year, 12, 1))) totals
         where m.reference collate "C" > case when year = $4 then $5 else '' end
           and ($3 is null or m.id = $3) and disbursements is not null
         order by m.reference collate "C" limit $6) page
order by year, merchant_reference limit $6
