select format('transaction %s was booked for %s after that month was closed', id, effective_date)
from transactions, closed_period
where effective_date <= closed_through and created_at > locked_at
