with placed as (
    select lot_id, l.id is null lost, l.merchant_id, l.day, l.intake_id, l.order_count,
           u.merchant_id waiting_for, p.disbursement, p.day listed_day,
           d.merchant_id paid_to, d.date - d.delay_days paid_before,
           -- Imports commit in id order, so a run that paid a lot of this or a later import had
           -- this lot before it too.
           max(d.date - d.delay_days) over (partition by l.merchant_id
                                            order by l.intake_id desc nulls last) seen_before
    from (select id, id lot_id, merchant_id, day, intake_id, order_count from payable_lots) l
    full join unpaid_lots u using (lot_id)
    full join paid_lots p using (lot_id)
    left join disbursements d on d.reference = p.disbursement
), judged as (
    select lot_id, merchant_id, day, case
        when lost then concat('is missing', ' from disbursement ' || disbursement)
        when not exists (select from merchants m where m.id = merchant_id) then 'has no merchant'
        when order_count = 0 then case
            when waiting_for is not null or disbursement is not null
                then 'has only cancelled orders, and is waiting or paid'
        end
        when disbursement is null then case
            when waiting_for is distinct from merchant_id then 'is neither paid nor waiting'
            when intake_id is not null and day < seen_before
                then format('was due by %s and is not paid', seen_before)
        end
        when waiting_for is not null
            then format('is in disbursement %s and is waiting to be paid again', disbursement)
        when paid_before is null then format('is in disbursement %s, which is missing', disbursement)
        when paid_to <> merchant_id or paid_before <= day or listed_day <> day
            then format('does not belong in disbursement %s', disbursement)
    end fault
    from placed
)
select concat('lot ', lot_id, ' (' || m.reference || ', ' || day || ')', ' ', fault)
from judged left join merchants m on m.id = merchant_id
where fault is not null
