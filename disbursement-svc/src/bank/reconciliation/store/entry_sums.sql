-- $5 is the date of the last closing balance.
with statements as (
    select id, sequence, opening, closing, closing_on, coalesce(opening_on, closing_on) opened_on,
           coalesce(opening, closing::numeric - credits + debits) opened_at
    from bank_statements
    where account = $1 and currency = $2 and is_trusted and closing_on <= $3
), earliest as (
    select id, sequence, opening, closing, opened_on, opened_at from statements
    order by opened_on fetch first row with ties
), first as (
    -- Of several on one day, the first is one that goes on from no other.
    select id, opened_on, opened_at from earliest s
    order by exists (select from earliest other
                     where other.closing = s.opening and other.opening is distinct from s.opening),
             sequence
    limit 1
), entries as (
    select id, booked_on, amount from bank_entries
    where account = $1 and currency = $2 and status <> 'held' and booked_on <= $3
)
select (select coalesce(sum(amount), 0) from entries) "all",
       (select coalesce(sum(amount), 0) from entries e
        where booked_on >= coalesce($5, booked_on)
          and not exists (select from statement_entries l join statements s on s.id = l.statement_id
                          where l.entry_id = e.id and s.closing_on = $5)) since_closing,
       -- Notices may have shown bookings from before the first statement.
       coalesce((select opened_at from first), 0)
           - (select coalesce(sum(amount), 0) from entries e, first
              where e.booked_on < first.opened_on
                and not exists (select from statement_entries
                                where statement_id = first.id and entry_id = e.id)) opening,
       (select opened_on from first) opened_on
