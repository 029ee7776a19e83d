with lines (reference, order_count, gross, fees, refunds, minimum_fees, adjustments, given_back,
            reserve_released) as (
    select p.disbursement, l.order_count, l.gross, l.fees, 0::int8, 0::int8, 0::int8, 0::int8, 0::int8
    from paid_lots p join payable_lots l on l.id = p.lot_id
    union all
    select disbursement, 0, 0, fee, 0, 0, 0, 0, 0 from payout_commissions
    union all
    select disbursement, 0, 0, 0, amount, 0, commission_returned, commission_returned, 0
    from refunds where disbursement is not null
    union all
    select disbursement, 0, 0, 0, 0, amount, 0, 0, 0 from fee_entries where disbursement is not null
    union all
    select disbursement, 0, 0, 0, 0, 0, amount + commission_returned,
           commission_returned + case when kind = 'fee' then amount else 0 end, 0
    from adjustments where disbursement is not null
    union all
    select disbursement, 0, 0, 0, 0, 0, 0, 0, amount from reserves where disbursement is not null
), summed as (
    select reference, sum(order_count) order_count, sum(gross) gross, sum(fees) fees,
           sum(refunds) refunds, sum(minimum_fees) minimum_fees, sum(adjustments) adjustments,
           sum(fees) + sum(minimum_fees) - sum(given_back) charges,
           sum(reserve_released) reserve_released
    from lines group by reference
), judged as (
    select coalesce(d.reference, s.reference) reference, case
        when d.date is null then 'has lines and is missing'
        when s.gross is null then 'has no lines'
        when d.order_count <> s.order_count
            then format('counts %s orders and has %s', d.order_count, s.order_count)
        when d.gross <> s.gross then format(unlike, 'gross', d.gross, s.gross)
        when d.fees <> s.fees then format(unlike, 'fees', d.fees, s.fees)
        when d.refunds <> s.refunds then format(unlike, 'refunds', d.refunds, s.refunds)
        when d.minimum_fees <> s.minimum_fees
            then format(unlike, 'minimum_fees', d.minimum_fees, s.minimum_fees)
        when d.adjustments <> s.adjustments
            then format(unlike, 'adjustments', d.adjustments, s.adjustments)
        when d.charges <> s.charges then format(unlike, 'charges', d.charges, s.charges)
        when d.reserve_released <> s.reserve_released
            then format(unlike, 'reserve_released', d.reserve_released, s.reserve_released)
        when d.amount <> greatest(net, 0) - d.reserve_held
            then format(unlike, 'amount', d.amount, greatest(net, 0) - d.reserve_held)
        when d.debt_out <> greatest(-net, 0)
            then format(unlike, 'debt_out', d.debt_out, greatest(-net, 0))
        when (m.code || to_char(d.date, 'YYYYMMDD'), m.currency)
             is distinct from (d.reference, d.currency)
            then 'is not of the merchant, date and currency that its reference stands for'
    end fault
    from disbursements d
    left join merchants m on m.id = d.merchant_id
    full join summed s on s.reference = d.reference,
    lateral (select s.gross - s.fees - s.refunds - s.minimum_fees - d.vat + s.adjustments
                        + s.reserve_released - d.debt_in net,
                    'has %s %s in minor units, and its lines come to %s' unlike) derived
)
select format('disbursement %s %s', reference, fault) from judged where fault is not null
union all
select format('the commission line of disbursement %s is not on the gross of its orders', disbursement)
from payout_commissions c
full join (
    select p.disbursement, l.plan_id, sum(l.gross) gross, max(l.day) as day
    from paid_lots p join payable_lots l on l.id = p.lot_id join plans on plans.id = l.plan_id
    where plans.basis = 'payout' group by 1, 2
) due using (disbursement, plan_id)
where (c.gross, c.day) is distinct from (due.gross, due.day)
