-- The checklist counts the disbursements that the bank has yet to pay.
create index sent_disbursements on disbursements (date) where status = 'sent';
