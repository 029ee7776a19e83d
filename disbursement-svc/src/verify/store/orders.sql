-- One row for each lot. Orders have no index by lot, so Postgres sorts them once, on disk if need be.
-- Grouping by hash would let many lots' arrays grow in memory at once.
with by_lot as (
    select lot_id id, array_agg(coalesce(written_id, key)) ids, array_agg(amount) amounts,
           array_agg(coalesce(fee, 0)) order_fees,
           min(merchant_id) first_merchant, max(merchant_id) last_merchant,
           min(day) first_day, max(day) last_day
    from (select lot_id, written_id, key, amount, fee, merchant_id, day from orders order by lot_id)
         sorted
    group by lot_id
)
select concat('lot ', id,
              (select format(' (%s, %s)', reference, l.day) from merchants m
               where m.id = l.merchant_id),
              (select ' of disbursement ' || disbursement from paid_lots p
               where p.lot_id = coalesce(o.id, l.id))) label,
       l.plan_id, l.order_count, coalesce(l.gross, 0) gross, coalesce(l.fees, 0) fees,
       coalesce((select lines from lot_lines where lot_id = coalesce(o.id, l.id)), '') lines,
       coalesce(ids, '{}') ids, coalesce(amounts, '{}') amounts,
       coalesce(order_fees, '{}') order_fees,
       coalesce((first_merchant, last_merchant, first_day, last_day)
                <> (l.merchant_id, l.merchant_id, l.day, l.day), false) mixed
from by_lot o full join lots l using (id)
