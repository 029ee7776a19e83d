select format('bank statement %s is not the sum of its entries', s.name)
from bank_statements s
left join (
    select l.statement_id, count(*), sum(greatest(e.amount, 0)) credits,
           -sum(least(e.amount, 0)) debits
    from statement_entries l join bank_entries e on e.id = l.entry_id
    group by l.statement_id
) e on e.statement_id = s.id
where (s.entries, s.credits, s.debits)
      <> (coalesce(e.count, 0), coalesce(e.credits, 0), coalesce(e.debits, 0))
   or s.balanced is distinct from (s.opening::numeric + s.credits - s.debits = s.closing)
union all
select format('bank entry %s is not the sum of its payments and its explanation', e.id)
from bank_entries e
left join (
    select entry_id, sum(amount) amount
    from (select debit_entry entry_id, -amount amount from bank_payments
          union all
          select credit_entry, amount - charge from bank_payments) sides
    group by entry_id
) matched on matched.entry_id = e.id
left join bank_explanations x on x.entry_id = e.id and x.undone_at is null
where e.amount <> e.open_amount + coalesce(matched.amount, 0)
   or (e.status = 'explained') <> (x.entry_id is not null) or x.amount <> e.open_amount
   or e.status = 'matched' and e.open_amount <> 0
