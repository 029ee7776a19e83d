-- Stored totals count up and the rows behind them count down, so each month must come to nothing.
with parts (merchant_id, day, disbursements, disbursed, order_fees, commission, deducted) as (
    select merchant_id, month, disbursements, amount_disbursed, order_fees, commission,
           case when mode = 'deduct' then fee else 0 end
    from merchant_months
    union all
    select merchant_id, date, -1, -amount, -fees, 0, 0 from disbursements
    union all
    select l.merchant_id, l.day, 0, 0, 0, -l.fees, 0
    from payable_lots l join paid_lots p on p.lot_id = l.id
    union all
    select d.merchant_id, c.day, 0, 0, 0, -c.fee, 0
    from payout_commissions c join disbursements d on d.reference = c.disbursement
    union all
    select merchant_id, month, 0, 0, 0, 0, -amount::numeric from fee_entries
), judged as (
    select merchant_id, to_char(day, 'YYYY-MM') as month, concat_ws(', ',
        case when sum(disbursements) <> 0 then 'number of disbursements' end,
        case when sum(disbursed) <> 0 then 'amount disbursed' end,
        case when sum(order_fees) <> 0 then 'order fees' end,
        case when sum(commission) <> 0 then 'commission' end,
        case when sum(deducted) <> 0 then 'minimum fee to deduct' end) wrong
    from parts group by 1, 2
)
select format('the totals of merchant %s for %s are off in: %s', m.reference, month, wrong)
from judged left join merchants m on m.id = merchant_id
where wrong <> ''
union all
select format('the minimum fee of merchant %s for %s differs from what was recorded',
              (select reference from merchants where id = merchant_id), to_char(month, 'YYYY-MM'))
from (select merchant_id, month, fee::numeric from merchant_months where mode = 'record'
      union all
      select merchant_id, month, -amount::numeric from recorded_fees) both_sides
group by merchant_id, month having sum(fee) <> 0
union all
select format('the minimum fee of merchant %s for %s is missing',
              reference, to_char(assessed_through, 'YYYY-MM'))
from merchants m
where assessed_through is not null and not exists (
    select from merchant_months
    where merchant_id = m.id and month = m.assessed_through and minimum is not null
)
union all
select format('merchant %s has a minimum fee for %s, after its last assessed month',
              m.reference, to_char(month, 'YYYY-MM'))
from merchant_months join merchants m on m.id = merchant_id
where minimum is not null and month > coalesce(m.assessed_through, '-infinity')
union all
select format('the totals of all merchants in %s for %s are not the sum of their own',
              currency, to_char(month, 'YYYY-MM'))
from (select month, currency, disbursements, amount_disbursed, order_fees, monthly_fees,
             monthly_fees_amount
      from month_totals
      union all
      select month, currency, -disbursements, -amount_disbursed, -order_fees, -(fee > 0)::int4, -fee
      from merchant_months join merchants m on m.id = merchant_id) both_sides
group by month, currency
having (sum(disbursements), sum(amount_disbursed), sum(order_fees), sum(monthly_fees),
        sum(monthly_fees_amount)) <> (0, 0, 0, 0, 0)
