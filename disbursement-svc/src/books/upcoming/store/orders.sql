, waiting (lot_id, disbursement) as (
    select lot_id, null from unpaid_lots where $2 is null or merchant_id = $2
    union all
    select lot_id, disbursement from later join paid_lots on disbursement = reference
    where day <= $1
)
select l.merchant_id, p.currency, max(l.day) latest_day, w.disbursement is null is_unpaid,
       case when p.basis = 'payout' then p.id end plan_on_total,
       sum(l.gross) gross, sum(l.fees) fees
from waiting w
join payable_lots l on l.id = w.lot_id
join plans p on p.id = l.plan_id
where l.day <= $1
group by l.merchant_id, p.currency, is_unpaid, plan_on_total,
         case when p.basis = 'payout' then w.disbursement else to_char(l.day, 'YYYYMM') end
