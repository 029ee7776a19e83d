-- Frozen figures count up and the rows behind them count down, so each must come to nothing.
with closings as (
    select id, month, (month + interval '1 month - 1 day')::date last_day,
           to_char(month, 'YYYY-MM') || '-' || number as name
    from periods where reopened_at is null
), legs as (
    select key, kind, merchant_id, currency, account, category, change::numeric, booked_on,
           date_trunc('month', booked_on::timestamp)::date as month
    from posting_legs
    where booked_on <= (select max(last_day) from closings)
      and split_part(key, ':', 1) not in ('close', 'reopen')
), charges (month, merchant_id, vat_rate, vat_category, figure, amount) as (
    select month, merchant_id, vat_rate, vat_category, figure, amount::numeric
    from closings join period_charges on period_id = id,
    lateral (values ('commission', commission), ('minimum_fee', minimum_fees),
                    ('other_fee', other_fees), ('net taken', net_taken), ('vat taken', vat_taken)
            ) figures (figure, amount)
    union all
    select month, l.merchant_id, vat_rate, vat_category, figure, -change
    from legs l join disbursements d on d.reference = split_part(l.key, ':', 2),
         unnest(case account when 'vat' then array['vat taken']
                             else array[category, 'net taken'] end) figure
    where kind = 'disbursement' and account in ('revenue', 'vat')
    union all
    select date_trunc('month', booked_on::timestamp)::date, merchant_id, vat_rate, vat_category,
           'minimum_fee', -amount
    from recorded_fees where booked_on <= (select max(last_day) from closings)
), leavers (month, merchant_id, amount) as (
    select p.month, merchant_id, -amount::numeric
    from fee_entries join periods p on p.id = billed_in
), unequal_charges as (
    -- A leaver's fee has the rate of the day of its close, which is stored nowhere else.
    select distinct month, merchant_id
    from (select month, merchant_id, figure, amount,
                 case when figure <> 'minimum_fee' then vat_rate end vat_rate,
                 case when figure <> 'minimum_fee' then vat_category end vat_category
          from charges
          union all
          select month, merchant_id, 'minimum_fee', amount, null, null from leavers) both_sides
    group by month, merchant_id, figure, vat_rate, vat_category having sum(amount) <> 0
), moved as (
    select month, currency, account, sum(change) change from legs
    where account in ('merchant', 'reserve', 'debt') group by 1, 2, 3
), totals (month, currency, figure, amount) as (
    select month, currency, figure, amount
    from closings join period_totals on period_id = id,
    lateral (values ('merchant', unsent), ('reserve', reserves), ('debt', -debts),
                    ('fees', receivable_fees), ('vat', receivable_vat)) figures (figure, amount)
    union all
    select c.month, currency, account, -change from closings c join moved on moved.month <= c.month
    union all
    select month, currency, figure, -amount
    from closings join period_charges on period_id = id,
    lateral (values ('fees', net - net_taken), ('vat', vat - vat_taken)) figures (figure, amount)
), bookings (name, day, currency, merchant_id, account, change) as (
    select name, last_day + days_later, currency, null::int4, account, direction * change
    from closings join period_totals on period_id = id,
    lateral (values ('clearing', -accrued_sales::numeric),
                    ('upcoming', accrued_sales::numeric - accrued_commission - accrued_minimum_fees),
                    ('accrued', accrued_commission::numeric + accrued_minimum_fees),
                    ('bank', -in_transit), ('in_transit', in_transit)) accruals (account, change),
    (values (0, 1), (1, -1)) days (days_later, direction)
    union all
    select name, last_day, currency, merchant_id, account, change
    from closings join period_charges on period_id = id,
    lateral (values ('receivable', -due), ('revenue', net - net_taken), ('vat', vat - vat_taken)
            ) rest (account, change)
    union all
    -- A closing that was reopened has no figures here, so its postings must cancel out.
    select split_part(key, ':', 2), booked_on, currency, merchant_id, account, -change
    from posting_legs where key like 'close:%' or key like 'reopen:%'
)
select format('the charges of merchant %s in %s differ from those that its close froze',
              (select reference from merchants where id = merchant_id), to_char(month, 'YYYY-MM'))
from unequal_charges
union all
select distinct format('the %s totals of %s differ from those that its close froze',
                       currency, to_char(month, 'YYYY-MM'))
from totals group by month, currency, figure having sum(amount) <> 0
union all
select distinct format('the postings of the close of %s differ from its figures', left(name, 7))
from bookings group by name, day, currency, merchant_id, account having sum(change) <> 0
