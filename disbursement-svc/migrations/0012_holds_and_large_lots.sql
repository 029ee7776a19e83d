-- A file of merchants, a run and a bank file all keep a merchant's row locked while they work. What
-- a person says of a hold is therefore kept beside that row, where it need not wait for them.
create table merchant_holds (
    merchant_id        int4 primary key references merchants,
    -- By which verify names a row that was edited or deleted by hand.
    merchant_reference text not null,
    person_hold        bool not null,
    hold_reason        text,
    hold_note          text,
    hold_locked        bool not null
);
insert into merchant_holds
select id, reference, person_hold, hold_reason, hold_note, hold_locked from merchants where on_hold;

alter table merchants
    drop on_hold,
    drop person_hold,
    drop hold_reason,
    drop hold_note,
    drop hold_locked;
create index on merchants (id) where return_hold is not null;

create view held_merchants as
select merchant_id from merchant_holds where person_hold
union
select id from merchants where return_hold is not null;

-- Only a merchant with such a lot can be near the limit of one payout: see sales/payout_limit.rs.
create index on lots (merchant_id) where gross >= 10000000000;
