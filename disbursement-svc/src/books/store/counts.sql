-- A merchant is behind if it has not been run through $1.
select total.count merchants,
       case when (select through from common_run_day where only_row) >= $1
           -- Then it is among those that have stopped following the common day.
           then (select count(*)
                 from idle_merchants stopped, lateral (
                     select covered from merchant_progress
                     where merchant_id = stopped.merchant_id offset 0) progress
                 where idle_through < $1 and covered < $1)
           -- Otherwise all are, but for some that went live or were run alone since.
           else total.count - (
               select count(*)
               from (select id from merchants where live_on >= $1
                     union
                     select merchant_id from runs where through >= $1) recent, lateral (
                   select covered from merchant_progress where merchant_id = recent.id offset 0
               ) progress
               where covered >= $1)
       end behind,
       (select count(*) from held_merchants) on_hold,
       (select count(*) from merchants
        where iban is null and account_number is null and id = any(array(
            select distinct merchant_id from disbursements where status = 'pending'))) without_iban,
       (select count(*) from disbursements where status = 'returned') returned,
       (select count(*) from bank_files where status = 'sent') open_bank_files,
       (select count(*) from bank_entries join own_accounts using (account, currency)
        where status = 'unmatched') unmatched_entries,
       (select count(*) from bank_alerts where resolved_at is null) open_alerts,
       (select count(*) from postings where posted_at is null) pending_postings
from merchant_count total
where only_row
