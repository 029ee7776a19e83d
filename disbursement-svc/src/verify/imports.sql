with stored as (
    select intake_id id, sum(order_count) as rows from lots where intake_id is not null group by 1
    union all
    select intake_id, count(*) from refunds where intake_id is not null group by 1
), accepted as (
    select id, import_id, case when voided_at is null then accepted else 0 end as rows
    from intakes where kind <> 'merchants'
)
select format('import %s should have %s rows stored, and has %s',
              coalesce(import_id, 'number ' || id), coalesce(a.rows, 0), coalesce(s.rows, 0))
from accepted a full join stored s using (id)
where coalesce(a.rows, 0) <> coalesce(s.rows, 0)
