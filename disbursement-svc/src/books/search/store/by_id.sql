-- $1 the caller's own merchant, $2 the most of a kind, $3 the keys, $4 the text as typed.
select kind, f.id, f.name, m.reference merchant_reference, day, m.currency, amount
from (
    (select 'order' kind, coalesce(written_id, key) id, coalesce(written_id, key) as name,
            merchant_id, day, amount
     from orders
     where (key = any($3)
            or strpos(key, ':') > 0 and ltrim(split_part(key, ':', -1), '#') = any($3))
       and ($1 is null or merchant_id = $1)
     order by day desc limit $2)
    union all
    select 'refund', written_id, written_id, merchant_id, day, amount
    from refunds where key = any($3)
    union all
    select 'adjustment', written_id, written_id, merchant_id, day, amount
    from adjustments where origin = 'entered' and key = any($3)
    union all
    -- An end-to-end id starts with a reference and a hyphen.
    select 'disbursement', reference, reference, merchant_id, date, amount
    from disbursements
    where reference = upper($4)
       or reference = (select split_part(end_to_end_id, '-', 1) from bank_payments
                       where end_to_end_id = upper($4))
    union all
    select 'invoice', id::text, number, merchant_id, issued_on, net + vat
    from invoices
    where number = upper($4) or number = $4
       or sequence = case when $4 ~ '^[0-9]{1,18}$' then $4::int8 end
) f
join merchants m on m.id = f.merchant_id
where $1 is null or m.id = $1
order by day desc, kind, f.id
