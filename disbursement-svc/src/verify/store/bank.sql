select format('bank file %s does not have the count, total or status of its payments', f.id)
from bank_files f
left join (
    select file_id, count(*), sum(amount) total, bool_or(state = 'live') has_live,
           bool_or(state = 'cancelled') has_cancelled
    from bank_payments group by file_id
) p on p.file_id = f.id
where (f.count, f.total) is distinct from (p.count, p.total)
   or case when f.status = 'cancelled' then p.has_live
           -- A recovered file may stand for several, of which only some were cancelled.
           else p.has_cancelled and f.sha256 is not null end
union all
select format('the XML of bank file %s has changed', id)
from bank_files f
where sha256 is distinct from
      (select sha256(string_agg(data, '' order by position)) from bank_file_chunks
       where file_id = f.id)
union all
select format('payment %s is not for the amount of its disbursement', p.end_to_end_id)
from bank_payments p left join disbursements d on d.reference = p.disbursement
where (p.amount, 'EUR') is distinct from (d.amount, d.currency)
union all
select format('disbursement %s is %s, which does not follow from its payments', reference, d.status)
from disbursements d
left join (
    select distinct on (disbursement) p.disbursement, p.end_to_end_id, p.state, f.status
    from bank_payments p left join bank_files f on f.id = p.file_id
    order by disbursement, attempt desc
) latest on latest.disbursement = d.reference
where d.end_to_end_id is distinct from latest.end_to_end_id
   or case
       when d.amount = 0 then d.status <> 'paid'
       when latest.state = 'live' then d.status is distinct from latest.status
       when latest.state = 'returned' then d.status not in ('returned', 'pending')
       else d.status <> 'pending'
   end
union all
select format('disbursement %s is returned, and its merchant is not on hold', d.reference)
from disbursements d join merchants m on m.id = d.merchant_id
where d.status = 'returned' and not m.on_hold
union all
-- The XML starts with these, before any payment.
select format('bank file %s does not have the date or the debtor of its XML', f.id)
from bank_files f join bank_file_chunks c on c.file_id = f.id and c.position = 0
where position(convert_to(to_char(f.execution_date, '">"YYYY-MM-DD"<"'), 'UTF8') in c.data) = 0
   or f.request::jsonb ->> 3 <> f.debtor_iban
