-- $1 is the period, and $2 and $3 are its first and last days.
with payouts as (
    select d.reference, merchant_id, currency, vat_rate, vat_category, charges, minimum_fees, vat
    from booked_disbursements join disbursements d using (reference)
    where booked_on between $2 and $3
), parts (merchant_id, currency, vat_rate, vat_category, commission, minimum_fees, other_fees,
          net_taken, vat_taken) as (
    select merchant_id, currency, vat_rate, vat_category, charges - minimum_fees, minimum_fees,
           0::int8, charges, vat
    from payouts
    union all
    -- These are in `charges` too, and are no commission.
    select p.merchant_id, currency, vat_rate, vat_category, a.amount, 0, -a.amount, 0, 0
    from payouts p join adjustments a on a.disbursement = p.reference and a.kind = 'fee'
    union all
    select merchant_id, m.currency, f.vat_rate, f.vat_category, 0, amount, 0, 0, 0
    from recorded_fees f join merchants m on m.id = merchant_id
    where booked_on between $2 and $3
    union all
    select merchant_id, currency, vat_rate, vat_category, 0, amount, 0, 0, 0
    from fee_entries join merchants m on m.id = merchant_id
    where billed_in = $1
)
insert into period_charges (period_id, merchant_id, currency, vat_rate, vat_category, commission,
                            minimum_fees, other_fees, vat, net_taken, vat_taken)
-- round() takes a half away from zero, as VAT does.
select $1, merchant_id, currency, vat_rate, vat_category, sum(commission), sum(minimum_fees),
       sum(other_fees), round(vat_rate * sum(commission + minimum_fees + other_fees)),
       sum(net_taken), sum(vat_taken)
from parts
group by merchant_id, currency, vat_rate, vat_category
having (sum(commission), sum(minimum_fees), sum(other_fees), sum(net_taken), sum(vat_taken))
       <> (0, 0, 0, 0, 0)
