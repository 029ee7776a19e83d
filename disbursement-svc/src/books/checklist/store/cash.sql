select currency, unsent, in_transit, bank_balance, balance_date
from (select currency, sum(unsent) unsent, sum(in_transit) in_transit
      from (select currency, unsent, 0 in_transit from disbursements
            where status in ('pending', 'returned')
            union all
            select p.currency, 0, p.amount
            from bank_files f join bank_payments p on p.file_id = f.id
            where f.status = 'sent' and p.status = 'sent') owed
      group by currency) needed,
     lateral (
         select sum(closing) bank_balance, min(closing_on) balance_date
         from own_accounts own, lateral (
             select closing, closing_on from bank_statements s
             where (s.account, s.currency) = (own.account, own.currency)
               and is_trusted and closing is not null
             order by closing_on desc, sequence desc limit 1) latest
         where own.currency = needed.currency) bank
order by currency
