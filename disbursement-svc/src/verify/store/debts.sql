select format('disbursement %s brings in a debt of %s minor units, and the one before left %s',
              reference, debt_in, left_before)
from (
    select reference, debt_in,
           lag(debt_out, 1, 0::int8) over (partition by merchant_id order by date) left_before
    from disbursements
) chain
where debt_in <> left_before
union all
select format('merchant %s owes %s minor units, and its latest disbursement left %s',
              m.reference, m.debt, coalesce(latest.debt_out, 0))
from merchants m
left join (
    select distinct on (merchant_id) merchant_id, debt_out
    from disbursements order by merchant_id, date desc
) latest on latest.merchant_id = m.id
where m.debt <> coalesce(latest.debt_out, 0)
union all
select format('merchant %s has a disbursement after the last day that was run for it', reference)
from merchants m
join (select merchant_id, max(date) as date from disbursements group by 1) latest
    on latest.merchant_id = m.id
where latest.date > coalesce(m.run_through, '-infinity')
