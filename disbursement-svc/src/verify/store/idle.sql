-- Runs pass a merchant over while it is idle, so no payout day in that time may have anything due.
with waiting (merchant_id, day, is_delayed) as (
    select l.merchant_id, l.day + 1, true from unpaid_lots u join lots l on l.id = u.lot_id
    union all
    -- A correction does not overtake the order that it names.
    select c.merchant_id, greatest(c.day + 1, (
               select o.day + 1 + m.payout_delay_days
               from orders o join merchants m on m.id = o.merchant_id
               where o.key = c.order_key
                 and not exists (select from paid_lots where lot_id = o.lot_id))), false
    from (select merchant_id, day, order_key from refunds where disbursement is null
          union all
          select merchant_id, day, order_key from adjustments where disbursement is null) c
    union all
    select merchant_id, case when released_early then held_on else due_on end, false
    from reserves where disbursement is null
    union all
    -- The day after the month that is next to be assessed.
    select id, (greatest(date_trunc('month', live_on::timestamp),
                         assessed_through + interval '1 month') + interval '1 month')::date, true
    from merchants
), first_due as (
    select merchant_id, min(day + case when is_delayed then m.payout_delay_days else 0 end) as day
    from waiting join merchants m on m.id = merchant_id
    group by merchant_id
), next_payout as (
    select m.id, m.reference, i.idle_through, case m.frequency
        when 'DAILY' then start
        when 'WEEKLY' then start + (7 + coalesce(m.payout_day, extract(isodow from m.live_on)::int4)
                                    - extract(isodow from start)::int4) % 7
        else (select min(day)
              from generate_series(0, 1) ahead,
                   lateral (select date_trunc('month', start::timestamp)
                                   + ahead * interval '1 month' as month) months,
                   least(month::date - 1 + coalesce(m.payout_day, extract(day from m.live_on)::int4),
                         (month + interval '1 month')::date - 1) as day
              where day >= start)
        end as day
    from merchants m
    join first_due due on due.merchant_id = m.id
    left join idle_merchants i on i.merchant_id = m.id,
    lateral (select greatest(due.day, m.live_on + 1, m.run_through + 1) start) open_days
    where m.id not in (select distinct merchant_id from wake_calls) or i.merchant_id is null
)
select case when idle_through is null then format('merchant %s is unknown to runs', reference)
            else format('merchant %s has something due on %s, and runs pass it over through %s',
                        reference, day, idle_through) end
from next_payout
where idle_through is null
   -- What came too late for a day that was run is due on the next, and has stopped the merchant.
   or day <= idle_through and idle_through > (select through from common_run_day)
