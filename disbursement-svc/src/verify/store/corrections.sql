select format('%s %s has been edited', kind, written_id)
from adjustments
where checksum <> sha256(convert_to(jsonb_build_array(origin, key, kind, merchant_id, order_key,
                         amount, commission_returned, day, reason, author)::text, 'UTF8'))
union all
select format('%s %s does not belong in disbursement %s', a.kind, a.written_id, a.disbursement)
from adjustments a join disbursements d on d.reference = a.disbursement
where d.merchant_id <> a.merchant_id or d.date <= a.day
union all
select format('%s %s names order %s, which is missing', kind, written_id, order_key)
from adjustments a
where order_key is not null and not exists (select from orders where key = a.order_key)
union all
select format('the reversal of %s %s does not undo it', back.kind, back.written_id)
from adjustments back
left join adjustments a on a.origin = 'entered' and a.key = back.key
where back.origin = 'reversal'
  and (back.kind, back.merchant_id, back.order_key, -back.amount)
      is distinct from (a.kind, a.merchant_id, a.order_key, a.amount)
union all
select format('the reversal of refund %s does not undo it', back.written_id)
from adjustments back left join refunds r on r.key = back.key
where back.origin = 'refund_reversal'
  and (back.merchant_id, back.order_key, back.amount, -back.commission_returned)
      is distinct from (r.merchant_id, r.order_key, r.amount, r.commission_returned)
union all
-- An order that was paid is taken back by an adjustment, and one that was not has none.
select format('the cancellation of order %s does not fit it', coalesce(c.order_key, a.key))
from cancellations c
join orders o on o.key = c.order_key
full join (select key, amount, commission_returned from adjustments where origin = 'cancellation') a
    on a.key = c.order_key
where (c.lot_id, c.amount, c.fee) is distinct from (o.lot_id, o.amount, coalesce(o.fee, 0))
   or c.order_key is null
   or case when c.before_payout then a.key is not null
           else (-a.amount, a.commission_returned) is distinct from (c.amount, c.fee)
                or not exists (select from paid_lots where lot_id = c.lot_id) end
union all
-- What is kept against a debt comes back as an adjustment, until that is reversed.
select format('the offset %s does not have its adjustment', coalesce(p.end_to_end_id, a.key))
from (select end_to_end_id, case when status = 'paid' then amount else 0 end amount
      from bank_payments where method = 'offset') p
full join (select key, sum(amount) amount from adjustments where kind = 'offset' group by key) a
    on a.key = p.end_to_end_id
where p.amount is distinct from a.amount
