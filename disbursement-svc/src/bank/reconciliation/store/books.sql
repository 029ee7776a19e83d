-- Money that leaves the account adds to `system:bank`.
select (select coalesce(-sum(change), 0) from posting_legs join keys using (key)
        where account = 'bank' and booked_on <= $3)
     + (select coalesce(sum(amount), 0) from repayments where posted_on <= $3)
