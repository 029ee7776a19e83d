-- One line for each total that is not the sum of its collections.
select format('in collection_totals, the total of merchant %s in %s at %s is not the sum of its collections',
              merchant, currency, to_char(quarter, 'YYYY-MM-DD HH24:MI "UTC"'))
from collection_totals stored
full join (
    select date_bin('15 minutes', due_at, timestamptz 'epoch') as quarter,
           merchant collate "C" as merchant, currency collate "C" as currency,
           sum(amount) as amount, count(*) as count
    from collections group by 1, 2, 3
) due using (quarter, merchant, currency)
where (stored.amount, stored.count) is distinct from (due.amount, due.count)
