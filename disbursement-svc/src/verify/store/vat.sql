-- round() takes a half away from zero, as VAT does.
select format('disbursement %s has VAT of %s minor units, and its month''s charges leave it %s',
              reference, vat, due)
from (
    select reference, vat, round(vat_rate * so_far) - round(vat_rate * (so_far - charges)) due
    from (
        select reference, vat, vat_rate, charges,
               sum(charges) over (partition by merchant_id, date_trunc('month', date), vat_rate
                                  order by date) so_far
        from disbursements where vat_rate <> 0 or vat <> 0
    ) running
) worked_out
where vat <> due
