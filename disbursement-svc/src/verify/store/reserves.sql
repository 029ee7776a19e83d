select format('disbursement %s holds a reserve of %s minor units, and its rate gives %s',
              reference, reserve_held, due)
from disbursements,
     lateral (select least(round(gross * reserve_rate), amount::numeric + reserve_held) due) derived
where reserve_held <> due
union all
select format('the reserve of merchant %s from %s is not what its disbursement held',
              (select reference from merchants where id = merchant_id), held_on)
from reserves r
full join (
    select merchant_id, date held_on, reserve_held amount, date + reserve_days due_on
    from disbursements where reserve_held > 0
) held using (merchant_id, held_on)
where (r.amount, r.due_on) is distinct from (held.amount, held.due_on)
union all
select format('the reserve of merchant %s from %s does not belong in disbursement %s',
              (select reference from merchants where id = r.merchant_id), held_on, r.disbursement)
from reserves r join disbursements d on d.reference = r.disbursement
where d.merchant_id <> r.merchant_id or d.date <= r.held_on
   or d.date < r.due_on and not r.released_early
union all
select format('the reserve of merchant %s from %s was due on %s and is still held',
              m.reference, held_on, due_on)
from reserves r
join merchants m on m.id = r.merchant_id
join (select merchant_id, max(date) as date from disbursements group by 1) latest
    on latest.merchant_id = m.id
where r.disbursement is null and r.due_on <= latest.date
