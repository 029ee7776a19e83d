select format('bank file %s does not have the count, total or status of its payments', f.id)
from bank_files f
left join (
    select file_id, count(*), sum(amount) total, bool_or(status = 'sent') has_sent,
           bool_or(status = 'paid' and not executed) has_paid_on_trust,
           bool_or(status = 'cancelled' and bank_status is null) has_cancelled
    from bank_payments group by file_id
) p on p.file_id = f.id
where (f.count, f.total) is distinct from (p.count, p.total)
   or f.status <> 'sent' and p.has_sent
   or f.status <> 'paid' and p.has_paid_on_trust
   -- A recovered file may stand for several, of which only some were cancelled.
   or f.status = 'sent' and p.has_cancelled and f.sha256 is not null
union all
select format('the %s of bank file %s has changed', upper(kept.format), id)
from bank_files f, lateral (values ('xml', sha256), ('csv', csv_sha256)) kept (format, hash)
where hash is distinct from
      (select sha256(string_agg(data, '' order by position)) from bank_file_chunks c
       where c.file_id = f.id and c.format = kept.format)
union all
-- The XML starts with these, before any payment.
select format('bank file %s does not have the date or the debtor of its XML', f.id)
from bank_files f
join bank_file_chunks c on c.file_id = f.id and c.format = 'xml' and c.position = 0
where position(convert_to(to_char(f.execution_date, '">"YYYY-MM-DD"<"'), 'UTF8') in c.data) = 0
   or position(convert_to('>' || f.debtor_iban || '<', 'UTF8') in c.data) = 0
union all
-- A cancelled payment that the bank made all the same has two tries at each disbursement.
select format('payment %s is not the sum of its disbursements', coalesce(p.end_to_end_id, a.payment))
from bank_payments p
full join (
    select payment, sum(amount) amount, coalesce(sum(amount) filter (where is_live), 0) live,
           min(merchant_id) first_merchant, max(merchant_id) last_merchant, min(currency) currency
    from (select distinct on (a.payment, a.disbursement) a.payment, a.amount,
                 a.ended_on is null is_live, d.merchant_id, d.currency
          from payment_attempts a join disbursements d on d.reference = a.disbursement
          order by a.payment, a.disbursement, a.attempt desc) latest
    group by payment
) a on a.payment = p.end_to_end_id
where (p.amount, p.merchant_id, p.merchant_id, p.currency)
      is distinct from (a.amount, a.first_merchant, a.last_merchant, a.currency)
   or a.live <> case when p.status in ('sent', 'paid') then p.amount else 0 end
union all
select format('disbursement %s is %s, which does not follow from its payments', reference, d.status)
from disbursements d
left join (
    select a.disbursement, (array_agg(a.payment order by a.attempt desc))[1] latest,
           sum(a.amount) filter (where a.ended_on is null) sent,
           bool_or(p.status = 'sent') is_on_its_way, bool_or(p.status = 'returned') came_back
    from payment_attempts a left join bank_payments p on p.end_to_end_id = a.payment
    group by a.disbursement
) tries on tries.disbursement = d.reference
where d.latest_payment is distinct from tries.latest
   or d.sent <> coalesce(tries.sent, 0)
   or case
       when d.unsent = 0 then d.status <> case when is_on_its_way then 'sent' else 'paid' end
       when came_back then d.status not in ('returned', 'pending')
       else d.status <> 'pending'
   end
union all
select format('disbursement %s is returned, and its merchant is not on hold', d.reference)
from disbursements d join merchants m on m.id = d.merchant_id
where d.status = 'returned' and m.return_hold is null
union all
select format('external payment %s does not have the count of its disbursements', x.id)
from external_payments x
where x.count <> (select count(*) from bank_payments where external_id = x.id)
