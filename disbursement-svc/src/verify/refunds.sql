select format('the refunds of order %s do not fit it: %s', order_key, ids)
from (
    select order_key, sum(amount) amount, min(day) first_day,
           array_agg(distinct merchant_id) merchants, left(string_agg(written_id, ', '), 200) ids
    from refunds group by order_key
) r
left join orders o on o.key = r.order_key
where o.key is null or r.amount > o.amount or r.first_day < o.day
   or r.merchants <> array[o.merchant_id]
union all
select format('refund %s does not belong in disbursement %s', r.written_id, r.disbursement)
from refunds r join disbursements d on d.reference = r.disbursement
where d.merchant_id <> r.merchant_id or d.date <= r.day
