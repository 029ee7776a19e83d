-- $1 and $2 are the month's first and last day. Merchants should be run through $3.
select (select max(day) from lots where day between $1 and $2) latest_order,
       not case when (select through from common_run_day where only_row) >= $3
           -- Then only one that has stopped following the common day can be behind.
           then exists (select from idle_merchants stopped, lateral (
                            select covered from merchant_progress
                            where merchant_id = stopped.merchant_id offset 0) progress
                        where idle_through < $3 and covered < $3)
           else exists (select from merchant_progress where covered < $3)
       end is_run,
       (select count(*) from disbursements
        where status in ('pending', 'returned') and date <= $2) unsent,
       (select count(*) from disbursements where status = 'sent' and date <= $2) sent,
       (select case when bool_and(day is not null) then min(day) end
        from own_accounts own, lateral (
            select max(closing_on) as day from bank_statements s
            where (s.account, s.currency) = (own.account, own.currency) and is_trusted) latest)
           statements_through,
       (select count(*) from bank_entries join own_accounts using (account, currency)
        where status = 'unmatched' and booked_on <= $2) unmatched_entries,
       coalesce((select count from periods p join uninvoiced_counts on period_id = p.id
                 where month = $1 and closed_at is not null and reopened_at is null), 0)
           missing_invoices
