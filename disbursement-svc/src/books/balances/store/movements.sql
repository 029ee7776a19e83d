-- A payout that is kept against a debt leaves what is owed as it was, and so does its adjustment.
with payouts as (
    select reference from booked_disbursements
    where booked_on between $1 and $2
      and ($3 is null or key between 'disbursement:' || $3 and 'disbursement:' || $3 || '~')
), parts (currency, gross, refunds, fees, minimum_fees, vat, adjustments, paid_out) as (
    select currency, gross, refunds, fees, minimum_fees, vat, adjustments, 0::int8
    from payouts join disbursements using (reference)
    union all
    select m.currency, 0, 0, 0, 0, 0, -a.amount, 0
    from payouts
    join adjustments a on a.disbursement = payouts.reference and a.kind = 'offset'
    join merchants m on m.id = a.merchant_id
    union all
    select currency, 0, 0, 0, 0, 0, 0, change from posting_legs
    where booked_on between $1 and $2 and account in ('bank', 'clearing')
      and kind in ('payment_sent', 'payment_returned', 'payment_cancelled')
      and ($3 is null or key between 'bank-out:' || $3 and 'bank-out:' || $3 || '~'
                      or key between 'bank-back:' || $3 and 'bank-back:' || $3 || '~')
)
select currency, sum(gross) gross, sum(refunds) refunds, sum(fees) fees,
       sum(minimum_fees) minimum_fees, sum(vat) vat, sum(adjustments) adjustments,
       sum(paid_out) paid_out
from parts group by currency
