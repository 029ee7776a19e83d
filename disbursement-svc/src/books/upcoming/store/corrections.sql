, corrections as not materialized (
    select merchant_id, day, disbursement, -amount sales, -commission_returned commission,
           0::int8 others
    from refunds
    union all
    -- A refund that is reversed is no refund.
    select merchant_id, day, disbursement,
           case when kind = 'refund_reversal' then amount else 0 end,
           case when kind = 'refund_reversal' then -commission_returned else 0 end,
           case when kind = 'refund_reversal' then 0 else amount + commission_returned end
    from adjustments
    -- What is kept against a debt is in `debts` already.
    where kind <> 'offset'
    union all
    select merchant_id, day, disbursement, 0, 0, -amount from fee_entries
    where billed_in is null
       or billed_in in (select id from periods where month + interval '1 month - 1 day' > $1)
), waiting as (
    select merchant_id, day, sales, commission, others from corrections
    where disbursement is null and ($2 is null or merchant_id = $2)
    union all
    select merchant_id, day, sales, commission, others
    from later join corrections on disbursement = reference
)
select m.currency, sum(sales) sales, sum(commission) commission, sum(others) others
from waiting join merchants m on m.id = merchant_id
where day <= $1
group by m.currency
