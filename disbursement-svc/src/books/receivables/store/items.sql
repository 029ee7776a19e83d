-- What each merchant owes at the end of the day $1. The queries that follow go on from here.
with items as not materialized (
    select m.id merchant_id, m.reference merchant_reference, m.currency, owed.kind, owed.number,
           owed.month, coalesce(owed.month, '2999-12-31') place, owed.due_on, owed.amount,
           overdue.days days_overdue,
           case when overdue.days = 0 then 'not_due'
                when overdue.days <= 30 then '1_to_30'
                when overdue.days <= 60 then '31_to_60'
                when overdue.days <= 90 then '61_to_90'
                else 'over_90' end age
    from merchants m, lateral (
        select case when invoice.number is null then 'not_invoiced' else 'invoice' end kind,
               invoice.number, months.month, invoice.due_on, months.amount
        from (
            select month, sum(amount) amount
            from (select month, due amount from closed_charges
                  where merchant_id = m.id and due <> 0 and month < date_trunc('month', ($1 + 1)::timestamp)
                  union all
                  select month, late_vat from invoices
                  where merchant_id = m.id and late_vat <> 0 and late_vat_booked_on <= $1
                  union all
                  select month, -amount from invoice_payments
                  where merchant_id = m.id and booked_on <= $1) booked
            group by month having sum(amount) <> 0) months
        left join lateral (
            select number, coalesce(due_on, issued_on) due_on, reason from invoices
            where merchant_id = m.id and month = months.month
            order by revision desc limit 1) invoice on invoice.reason is null
        union all
        select 'debt', null, null,
               (select date from disbursements
                where reference between m.code and latest.reference and debt_in = 0
                order by reference desc limit 1),
               debt.amount
        from (select reference, debt_out from disbursements
              where reference between m.code and m.code || to_char($1, 'YYYYMMDD')
              order by reference desc limit 1) latest,
        -- A payout that was kept against the debt has lowered it, before the next payout says so.
        lateral (select latest.debt_out - coalesce(sum(amount), 0) amount from adjustments
                 where kind = 'offset' and merchant_id = m.id and day <= $1
                   and (disbursement is null or disbursement > latest.reference)) debt
        where latest.debt_out > 0 and debt.amount > 0
    ) owed,
    lateral (select greatest($1 - owed.due_on, 0) as days) overdue
    where $2 is null or m.id = $2
)
