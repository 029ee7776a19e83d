with payouts as (
    select reference from booked_disbursements where booked_on between $1 and $2
), minimum_fees (merchant_id, month, amount, booked_on) as (
    select merchant_id, month, amount,
           coalesce((select booked_on from postings where key = 'disbursement:' || disbursement),
                    (select p.month from periods p where p.id = billed_in))
    from fee_entries where month <= $2
    union all
    select merchant_id, month, amount, case when booked_on <= closed.day then booked_on end
    from recorded_fees, last_closed_day closed where month <= $2 and booked_on >= $1
), steps (merchant_id, step, amount) as (
    select merchant_id, step, amount
    from merchant_months,
         lateral (values ('order_fees', order_fees), ('monthly_fees', fee)) figures (step, amount)
    where month between $1 and $2
    union all
    select merchant_id, 'order_fees_moved',
           fees * ((booked_on <= $2)::int4 - (effective_date between $1 and $2)::int4)
    from booked_disbursements join disbursements using (reference)
    where booked_on >= $1 and booked_on <> effective_date
    union all
    select merchant_id, 'commission_returned', -commission_returned
    from payouts join refunds on disbursement = reference
    union all
    select merchant_id, step, figures.amount
    from payouts join adjustments a on disbursement = reference,
         lateral (values ('commission_returned', -commission_returned),
                         ('other_fees', case when kind = 'fee' then -a.amount else 0 end)
                 ) figures (step, amount)
    union all
    select merchant_id, 'monthly_fees_not_booked', -amount from minimum_fees
    where month >= $1 and (booked_on is null or booked_on > $2)
    union all
    select merchant_id, 'monthly_fees_of_other_years', amount from minimum_fees
    where month < $1 and booked_on between $1 and $2
)
select m.currency, step, sum(amount)
from steps join merchants m on m.id = merchant_id
where amount <> 0
group by 1, 2
