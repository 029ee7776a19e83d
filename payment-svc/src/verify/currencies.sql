select format('the %s balances sum to %s minor units', currency, sum(balance))
from accounts
group by currency
having sum(balance) <> 0
