select format('conversion %s disagrees with quote %s', paid.id, paid.settles)
from transactions as paid left join quotes as quote on quote.id = paid.settles
where paid.kind = 'conversion'
    and (paid.sender_id, paid.recipient_id, paid.amount, paid.currency, paid.rate,
         paid.target_amount, paid.target_currency, paid.spread_amount)
    is distinct from
        (quote.sender_id, quote.recipient_id, quote.source_amount, quote.source_currency, quote.rate,
         quote.target_amount, quote.target_currency, quote.spread_amount)
union all
select format('reversal %s disagrees with transaction %s', back.id, back.settles)
from transactions as back left join transactions as original on original.id = back.settles
where back.kind = 'reversal'
    and (back.sender_id, back.recipient_id, back.amount, coalesce(back.target_amount, back.amount),
         back.rate, back.spread_amount)
    is distinct from
        (original.recipient_id, original.sender_id,
         coalesce(original.target_amount, original.amount), original.amount,
         original.rate, original.spread_amount)
