-- A lot's line has an order's id as it was written. Under another key, it could be imported again.
select format('in orders, %s is stored under the key %s', written_id, key)
from orders
where written_id is not null
  and key <> case when written_id ~ '^[0-9]+$' then regexp_replace(written_id, '^0+(?=.)', '')
                  else written_id end
