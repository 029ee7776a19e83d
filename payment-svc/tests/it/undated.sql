-- Two postings as the first two migrations stored them: a payout, and its payment.
insert into accounts (id, folded_id, currency, balance, last_entry_at) values
    ('merchant:shop', 'merchant:shop', 'EUR', 0, '2024-06-04 10:00Z'),
    ('system:clearing', 'system:clearing', 'EUR', -10000, '2024-06-03 10:00Z'),
    ('system:revenue', 'system:revenue', 'EUR', 1000, '2024-06-03 10:00Z'),
    ('system:bank', 'system:bank', 'EUR', 9000, '2024-06-04 10:00Z');

insert into transactions
    (id, fingerprint, created_at, amount, kind, request_id, sender_id, recipient_id, currency, message)
values
    ('3dd7c780-ce57-8953-b3be-c24d47785d05', '14bf8195-a60d-802a-be11-eae16ca9043a',
     '2024-06-03 10:00Z', 10000, 'posting', 'disbursement:0123456789AB20230131',
     'system:clearing', 'merchant:shop', 'EUR', 'Disbursement'),
    ('77d2ed7a-9638-806f-81a2-124bc521fc89', 'b3b7e679-8be8-861f-a1bc-3c63ec254a0e',
     '2024-06-04 10:00Z', 9000, 'posting', 'bank-out:0123456789AB20230131-1',
     'merchant:shop', 'system:bank', 'EUR', 'Sent');

insert into entries (account, at, change, balance_after, transaction_id, of_posting) values
    (1, '2024-06-03 10:00Z', 9000, 9000, '3dd7c780-ce57-8953-b3be-c24d47785d05', true),
    (2, '2024-06-03 10:00Z', -10000, -10000, '3dd7c780-ce57-8953-b3be-c24d47785d05', true),
    (3, '2024-06-03 10:00Z', 1000, 1000, '3dd7c780-ce57-8953-b3be-c24d47785d05', true),
    (1, '2024-06-04 10:00Z', -9000, 0, '77d2ed7a-9638-806f-81a2-124bc521fc89', true),
    (4, '2024-06-04 10:00Z', 9000, 9000, '77d2ed7a-9638-806f-81a2-124bc521fc89', true);
