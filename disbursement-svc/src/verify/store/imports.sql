with parts as (
    select intake_id id, sum(order_count) as rows from lots where intake_id is not null group by 1
    union all
    select intake_id, count(*) from refunds where intake_id is not null group by 1
    union all
    select intake_id, count(*) from adjustments where intake_id is not null group by 1
), stored as (
    select id, sum(rows) as rows from parts group by id
), accepted as (
    select id, import_id,
           case when voided_at is null then accepted + refunds_from_totals else 0 end as rows
    from intakes where kind <> 'merchants'
)
select format('import %s should have %s rows stored, and has %s',
              coalesce(import_id, 'number ' || id), coalesce(a.rows, 0), coalesce(s.rows, 0))
from accepted a full join stored s using (id)
where coalesce(a.rows, 0) <> coalesce(s.rows, 0)
