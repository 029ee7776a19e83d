-- A reversal has the opposite sign of its original, so each sum is of what is in force.
with corrections (order_key, written_id, merchant_id, day, refunded, taken_back, returned, is_refund) as (
    select order_key, written_id, merchant_id, day, amount, amount, commission_returned, true
    from refunds
    union all
    select order_key, written_id, merchant_id, day, 0, -amount, commission_returned, false
    from adjustments where kind in ('chargeback', 'refund_reversal', 'cancellation')
), by_order as (
    select order_key, sum(refunded) refunded, sum(taken_back) taken_back, sum(returned) returned,
           min(day) first_day, array_agg(distinct merchant_id) merchants,
           bool_and(is_refund) only_refunds, left(string_agg(written_id, ', '), 200) ids
    from corrections group by order_key
)
select format('the refunds of order %s do not fit it: %s', c.order_key, ids)
from by_order c
left join orders o on o.key = c.order_key
left join lots l on l.id = o.lot_id
left join plans p on p.id = l.plan_id
left join cancellations unpaid on unpaid.order_key = o.key and unpaid.before_payout
where o.key is null or c.first_day < o.day or c.merchants <> array[o.merchant_id]
   or c.taken_back not between 0 and case when unpaid.order_key is null then o.amount else 0 end
   or c.returned not between 0 and coalesce(o.fee, 0)
   or c.only_refunds and c.returned <> case
          when p.on_refund = 'return' then div(2 * c.refunded * o.fee + o.amount, 2 * o.amount)
          else 0 end
union all
select format('refund %s does not belong in disbursement %s', r.written_id, r.disbursement)
from refunds r join disbursements d on d.reference = r.disbursement
where d.merchant_id <> r.merchant_id or d.date <= r.day
