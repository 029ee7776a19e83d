-- $1 the caller's own merchant, $2 the most of a kind, $3 the keys of the orders that were found,
-- $4 the amounts, $5 how many of the latest of a kind are read.
select kind, f.id, f.name, m.reference merchant_reference, day, m.currency, amount, matched
from (
    (select 'order' kind, coalesce(written_id, key) id, coalesce(written_id, key) as name,
            merchant_id, day, amount, amount matched
     from orders where key = any($3) order by day desc limit $2)
    union
    (select 'refund', written_id, written_id, merchant_id, day, amount, amount
     from (select written_id, merchant_id, day, amount from refunds
           order by day desc, key desc limit $5) latest
     where amount = any($4) and ($1 is null or merchant_id = $1) limit $2)
    union
    (select 'adjustment', written_id, written_id, merchant_id, day, amount, amount
     from (select written_id, merchant_id, day, amount from adjustments where origin = 'entered'
           order by day desc, key desc limit $5) latest
     where abs(amount) = any($4) and ($1 is null or merchant_id = $1) limit $2)
    union
    (select 'disbursement', reference, reference, merchant_id, date, amount, amount
     from (select reference, merchant_id, date, amount from disbursements
           order by date desc, merchant_id desc limit $5) latest
     where amount = any($4) and ($1 is null or merchant_id = $1) limit $2)
    union
    (select 'disbursement', d.reference, d.reference, d.merchant_id, d.date, d.amount, p.amount
     from bank_payments p
     join payment_attempts a on a.payment = p.end_to_end_id
     join disbursements d on d.reference = a.disbursement
     where p.amount = any($4) and ($1 is null or p.merchant_id = $1)
     order by d.date desc limit $2)
    union
    (select 'invoice', id::text, number, merchant_id, issued_on, net + vat,
            case when abs(due) = any($4) then due else net + vat end
     from (select id, number, merchant_id, issued_on, net, vat, due from invoices
           order by sequence desc limit $5) latest
     where (abs(net + vat) = any($4) or abs(due) = any($4)) and ($1 is null or merchant_id = $1)
     limit $2)
) f
join merchants m on m.id = f.merchant_id
order by day desc, kind, f.id
