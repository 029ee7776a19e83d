-- The minimum fees for the months through the day $1 that the books did not have by then. The
-- commission on unpaid orders is accrued too, so it counts toward the minimum here.
with unpaid (merchant_id, month, commission) as (
    select unnest($2), unnest($3), unnest($4)
), parts (merchant_id, amount) as (
    select merchant_id, amount from recorded_fees where month <= $1 and booked_on > $1
    union all
    select merchant_id, amount from fee_entries
    where month <= $1 and disbursement is null and billed_in is null
    union all
    select merchant_id, amount
    from booked_disbursements join fee_entries on disbursement = reference
    where month <= $1 and booked_on > $1
    union all
    -- The credits that late orders will bring.
    select merchant_id, -least(t.fee, unpaid.commission)
    from unpaid join merchant_months t using (merchant_id, month)
    union all
    -- The months that are not assessed yet.
    select m.id, greatest(m.minimum_monthly_fee::numeric - coalesce(t.commission, 0)
                          - coalesce(unpaid.commission, 0), 0)
    from merchants m
    cross join generate_series(
        greatest(date_trunc('month', m.live_on::timestamp), m.assessed_through + interval '1 month'),
        least($1, m.ends_on)::timestamp, interval '1 month') months (first_day)
    left join merchant_months t on t.merchant_id = m.id and t.month = first_day::date
    left join unpaid on unpaid.merchant_id = m.id and unpaid.month = first_day::date
    where m.minimum_monthly_fee > 0
)
select m.currency, sum(amount)
from parts join merchants m on m.id = merchant_id
group by m.currency
