-- A posting is a key, a kind, an effective date, an actor and a list of legs.
alter table postings
    add kind           text,
    add effective_date date,
    add actor          text not null default 'disbursement-svc',
    -- [{"account": "revenue", "category": "commission", "change": 48}, ...], which sum to zero.
    -- The account `merchant` is that of merchant_id, and the others are `system:` accounts.
    add legs           jsonb,
    alter merchant_id drop not null;

-- Revenue is split by the disbursement's figures. Each account's sum stays as it was, so the ledger
-- still knows a posting that is sent again.
update postings p
set kind = case
        when key like 'disbursement:%' then 'disbursement'
        when key like 'bank-out:%' then 'payment_sent'
        when message like 'Cancelled%' then 'payment_cancelled'
        else 'payment_returned'
    end,
    (effective_date, legs) = (
        select coalesce(d.date, (p.created_at at time zone 'UTC')::date), (
            select coalesce(jsonb_agg(jsonb_build_object(
                'account', account, 'category', category, 'change', change)), '[]')
            from (values ('merchant', '', p.merchant),
                         ('bank', '', p.bank),
                         ('clearing', '', p.clearing),
                         ('debt', '', p.debt),
                         ('revenue', 'commission', p.revenue - coalesce(d.minimum_fees, 0)),
                         ('revenue', 'minimum_fee', coalesce(d.minimum_fees, 0))
                 ) leg (account, category, change)
            where change <> 0)
        from (select) always
        left join disbursements d
            on p.key like 'disbursement:%' and d.reference = split_part(p.key, ':', 2));

alter table postings
    alter kind set not null,
    alter effective_date set not null,
    alter actor drop default,
    alter legs set not null,
    drop merchant, drop clearing, drop debt, drop revenue, drop bank;

create view posting_legs as
select p.key, p.kind, p.effective_date, p.merchant_id, p.currency,
       leg.account, leg.category, leg.change
from postings p, jsonb_to_recordset(p.legs) leg (account text, category text, change int8);

-- Who started the run. Its postings name them.
alter table runs add actor text not null default 'disbursement-svc';
alter table runs alter actor drop default;

-- One merchant's part of a run.
alter table run_shares rename to run_tasks;

-- The ledger holds these without a kind, an actor or categories, and takes those from a posting that
-- is sent again. It books a key once, so no money moves.
update postings set posted_at = null where posted_at is not null;
