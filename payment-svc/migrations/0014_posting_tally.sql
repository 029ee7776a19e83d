-- Every posting that is booked, in one row. disbursement-svc keeps the same of those that it has
-- delivered, so while the two are equal neither database has lost any.
create table posting_tally (
    only_row bool primary key default true check (only_row),
    count    int8 not null,
    -- The exclusive or of their marks.
    marks    int8 not null
);

-- A posting's summary is its key, its currency, and each account's change from the lowest up.
create function posting_mark(summary text) returns int8 stable language sql as $$
    select ('x' || left(encode(sha256(convert_to(summary, 'UTF8')), 'hex'), 16))::bit(64)::int8
$$;

insert into posting_tally (count, marks)
select count(*), coalesce(bit_xor(posting_mark(concat_ws(' ', request_id, currency, changes))), 0)
from transactions t
left join (select transaction_id, string_agg(change::text, ' ' order by change) changes
           from entries where of_posting group by transaction_id) e on e.transaction_id = t.id
where t.kind = 'posting';
