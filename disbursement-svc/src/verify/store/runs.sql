with reported as (
    select merchant_id id, sum(monthly_fees) charged_months, sum(monthly_fees_amount) charged,
           array[sum(disbursements), sum(orders), sum(gross), sum(fees), sum(refunds), sum(amount),
                 sum(adjustments), sum(vat), sum(reserve_held), sum(reserve_released)] totals
    from run_tasks group by 1
), disbursed as (
    select merchant_id id,
           array[count(*), sum(order_count), sum(gross), sum(fees), sum(refunds), sum(amount),
                 sum(adjustments), sum(vat), sum(reserve_held), sum(reserve_released)] totals
    from disbursements group by 1
), assessed as (
    select merchant_id id, count(*) filter (where minimum > 0) months, sum(fee) fees
    from merchant_months group by 1
), judged as (
    select id, case
        when r.totals is distinct from d.totals and (d.totals is not null or 0 <> any(r.totals))
            then 'disbursements'
        -- Credits lower a fee after its run, so these are bounds.
        when a.fees > coalesce(r.charged, 0) or coalesce(a.months, 0) < r.charged_months
            then 'minimum fees'
    end wrong
    from reported r full join disbursed d using (id) full join assessed a using (id)
)
select format('the %s of merchant %s are not what its runs reported', wrong, m.reference)
from judged left join merchants m using (id)
where wrong is not null
union all
select format('the totals of run %s are not the sum of its tasks', run_id)
from (select run_id, currency,
             array[disbursements, orders, gross, fees, refunds, adjustments, vat, reserve_held,
                   reserve_released, amount, monthly_fees, monthly_fees_amount] totals
      from run_totals) kept
full join (
    select run_id, currency,
           array[sum(disbursements), sum(orders), sum(gross), sum(fees), sum(refunds),
                 sum(adjustments), sum(vat), sum(reserve_held), sum(reserve_released), sum(amount),
                 sum(monthly_fees), sum(monthly_fees_amount)] totals
    from run_tasks
    where (disbursements > 0 or monthly_fees > 0)
      and run_id in (select id from runs where status <> 'running')
    group by run_id, currency) summed using (run_id, currency)
where kept.totals is distinct from summed.totals
