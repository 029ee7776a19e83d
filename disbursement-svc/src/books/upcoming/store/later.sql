-- The payouts that the books have after the day. The queries that follow go on from here.
with later as (
    select reference from booked_disbursements
    where booked_on > $1
      and ($3 is null or key between 'disbursement:' || $3 and 'disbursement:' || $3 || '~')
)
