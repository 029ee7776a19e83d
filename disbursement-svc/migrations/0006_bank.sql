alter table merchants rename on_hold to person_hold;
alter table merchants
    drop constraint merchants_check,
    -- Which payment came back, while that holds the merchant's disbursements.
    add return_hold     text,
    add hold_note       text,
    add hold_locked     bool not null default false,
    add account_number  text,
    add bank_code       text,
    add minimum_payout  int8 check (minimum_payout > 0),
    add bank_changed_at timestamptz;
-- A return wrote its own reason, unless a person's was there first.
update merchants set person_hold = false, hold_reason = null, return_hold = hold_reason
where hold_reason like 'Payment % was returned%';
update merchants set return_hold = 'A payment was returned'
where return_hold is null
  and id in (select merchant_id from disbursements where status = 'returned');
alter table merchants
    add on_hold bool not null generated always as (person_hold or return_hold is not null) stored;

alter table adjustments
    drop constraint adjustments_origin_check,
    add check (origin in ('entered', 'reversal', 'refund_reversal', 'cancellation', 'offset',
                          'offset_reversal'));

-- Each merchant's debt, less what settles it and waits for a disbursement.
create view debts_left as
select id merchant_id,
       debt - (select coalesce(sum(amount), 0)::int8 from adjustments
               where merchant_id = m.id and disbursement is null
                 and kind in ('write_off', 'repayment', 'offset')) debt
from merchants m;

create table paying_accounts (
    id                uuid primary key,
    sequence          int8 generated always as identity unique,
    -- What payments and statements call it: the IBAN, or else the bank code and the number.
    account           text not null,
    name              text not null,
    currency          text not null,
    scheme            text not null check (scheme in ('sepa', 'domestic', 'international')),
    iban              text,
    account_number    text check (num_nonnulls(iban, account_number) = 1),
    bank_code         text,
    bic               text,
    street            text,
    postcode          text,
    city              text,
    country           text,
    organisation_id   text,
    statement_account text,
    service_level     text,
    charge_bearer     text not null,
    batch_booking     bool not null,
    maximum_payment   int8 check (maximum_payment > 0),
    -- Each way in which a statement may write it, in upper-case letters and digits alone.
    spellings         text[] not null,
    unique (account, currency)
);

alter table bank_files
    drop constraint bank_files_status_check,
    add check (status in ('sent', 'paid', 'cancelled', 'rejected')),
    add currency          text not null default 'EUR',
    add paying_account_id uuid references paying_accounts,
    -- In upper case. Null in a recovered file.
    add message_id        text collate "C" unique,
    add digest            text,
    add csv_sha256        bytea,
    add skipped_by_reason jsonb not null default '[]',
    add warnings          jsonb not null default '[]';
update bank_files set message_id = upper(replace(id::text, '-', '')) where sha256 is not null;

-- The accounts that money is paid from. Any other is foreign.
create view own_accounts as
select account, currency from paying_accounts
union
select debtor_iban, currency from bank_files where paying_account_id is null;

alter table bank_file_chunks
    add format text not null default 'xml' check (format in ('xml', 'csv')),
    drop constraint bank_file_chunks_pkey,
    add primary key (file_id, format, position);

-- Disbursements that were paid without a bank file. Only reversed_at ever changes.
create table external_payments (
    id          uuid primary key,
    sequence    int8 generated always as identity unique,
    request_id  text not null unique,
    request     text not null,
    method      text not null check (method in ('bank', 'processor', 'offset')),
    paid_on     date not null,
    note        text not null,
    count       int8 not null,
    totals      jsonb not null,
    created_by  text not null,
    created_at  timestamptz not null,
    reversed_at timestamptz
);

-- A statement, a report or a notice. Only `account` and `accepted_by` ever change.
create table bank_statements (
    id              uuid primary key,
    sequence        int8 generated always as identity unique,
    fingerprint     bytea not null,
    name            text not null,
    format          text not null,
    import_id       text not null,
    written_account text not null,
    -- As in paying_accounts, or else the letters and digits of written_account.
    account         text not null,
    currency        text not null,
    opening         int8,
    opening_on      date,
    closing         int8,
    closing_on      date,
    entries         int8 not null,
    credits         int8 not null,
    debits          int8 not null,
    balanced        bool,
    accepted_by     text,
    -- Whether its entries and balances count.
    is_trusted      bool not null
                    generated always as (balanced is not false or accepted_by is not null) stored,
    unique (fingerprint, account)
);
create index on bank_statements (account, currency, closing_on, sequence);

-- Files from the bank that were taken, each with its answer as an encoded BankIntakeResponse.
create table bank_imports (
    import_id text primary key,
    answer    bytea not null
);

create table imported_statements (
    sequence     int8 generated always as identity primary key,
    import_id    text not null,
    statement_id uuid not null references bank_statements,
    is_repeat    bool not null
);
create index on imported_statements (import_id, sequence);

-- Status reports that were read.
create table bank_reports (
    fingerprint bytea primary key,
    -- False where it named something unknown. It is then read again if it is sent again.
    is_applied  bool not null
);

-- One booking, however many statements show it.
create table bank_entries (
    -- Follows from account, day and amount, so that its postings keep their keys after a restore.
    id             uuid primary key,
    sequence       int8 generated always as identity unique,
    account        text not null,
    currency       text not null,
    booked_on      date not null,
    -- Above zero for money in.
    amount         int8 not null,
    -- The part of it that is matched to no payment.
    open_amount    int8 not null check (abs(open_amount) <= abs(amount)),
    status         text not null check (status in ('held', 'unmatched', 'matched', 'explained')),
    -- What tells it from others: see rules/src/matching/repeats.rs.
    format         text not null,
    fingerprint    text not null,
    bank_reference text not null,
    our_payment    text not null,
    our_payout     text not null,
    our_file       text not null,
    counterparty   text not null,
    text           text not null,
    -- JSON: what matching needs of its details, and how many names of ours are in them.
    details        text not null,
    name_count     int4 not null,
    suggestions    jsonb
);
create index on bank_entries (account, booked_on, amount);
create index on bank_entries (sequence) where status = 'unmatched';

create table statement_entries (
    statement_id uuid not null,
    entry_id     uuid not null,
    primary key (statement_id, entry_id)
);

-- What an unmatched debit may have paid. That stays out of files until the entry is settled.
create table bank_doubts (
    entry_id        uuid not null references bank_entries,
    first_reference text collate "C",
    last_reference  text collate "C",
    first_day       date,
    last_day        date,
    message_id      text collate "C"
);
create index on bank_doubts (entry_id);

create table bank_explanations (
    entry_id        uuid not null references bank_entries,
    -- Counts from 1, since one that is undone stays.
    number          int4 not null,
    kind            text not null
                    check (kind in ('settlement', 'bank_charge', 'repayment', 'invoice', 'other')),
    amount          int8 not null,
    fee             int8 not null check (fee >= 0),
    -- For a repayment: the adjustment, and whether this made it.
    adjustment_key  text collate "C",
    made_adjustment bool not null,
    invoice         text,
    note            text not null,
    explained_by    text not null,
    explained_at    timestamptz not null default now(),
    undone_at       timestamptz,
    primary key (entry_id, number)
);
create unique index on bank_explanations (entry_id) where undone_at is null;
create unique index on bank_explanations (adjustment_key) where undone_at is null;

create table bank_rules (
    id              uuid primary key,
    sequence        int8 generated always as identity unique,
    kind            text not null,
    is_for_money_in bool not null,
    counterparty    text,
    text            text check (num_nonnulls(counterparty, text) > 0),
    merchant_id     int4 references merchants,
    created_by      text not null
);

create table bank_alerts (
    id          uuid primary key default gen_random_uuid(),
    sequence    int8 generated always as identity unique,
    code        text not null,
    -- The id of a payment, or the message id of a file.
    subject     text not null,
    file_id     uuid references bank_files,
    raised_at   timestamptz not null default now(),
    resolved_at timestamptz,
    resolved_by text,
    note        text,
    unique (code, subject)
);

-- A payment was one try at one disbursement. Now it is a transfer, with a try at each that it pays.
create temporary table earlier_payments on commit drop as table bank_payments;
drop table bank_payments;

-- One transfer to a merchant.
create table bank_payments (
    end_to_end_id    text collate "C" primary key,
    sequence         int8 generated always as identity,
    -- Both are null for one that only a statement has told of.
    file_id          uuid references bank_files,
    external_id      uuid references external_payments,
    method           text not null check (method in ('bank', 'processor', 'offset')),
    merchant_id      int4 not null,
    -- As in paying_accounts. Null where nobody has said.
    account          text,
    creditor_account text,
    currency         text not null,
    amount           int8 not null check (amount > 0),
    status           text not null check (status in ('sent', 'paid', 'returned', 'cancelled')),
    paid_on          date,
    return_reason    text check ((return_reason is not null) = (status = 'returned')),
    -- What the bank has said of it.
    executed         bool not null default false,
    rejected         bool not null default false,
    bank_status      text,
    debit_entry      uuid,
    credit_entry     uuid,
    -- What the banks kept of its return.
    charge           int8 not null default 0 check (charge between 0 and amount)
);
create index on bank_payments (file_id, sequence);
create index on bank_payments (external_id) where external_id is not null;
create index on bank_payments (merchant_id, status);
create index on bank_payments (amount);
create index on bank_payments (debit_entry) where debit_entry is not null;
create index on bank_payments (credit_entry) where credit_entry is not null;

-- One try at paying a disbursement, or a part of one. It is live until it has ended, and has one
-- posting for each of its two dates.
create table payment_attempts (
    disbursement text collate "C" not null references disbursements,
    attempt      int4 not null check (attempt > 0),
    payment      text collate "C" not null,
    amount       int8 not null check (amount > 0),
    sent_on      date not null,
    ended_on     date,
    primary key (disbursement, attempt)
);
create index on payment_attempts (payment);

insert into bank_payments (end_to_end_id, file_id, method, merchant_id, account, currency, amount,
                           status, paid_on, return_reason)
select p.end_to_end_id, p.file_id, 'bank', d.merchant_id, nullif(f.debtor_iban, ''), d.currency,
       p.amount, case when p.state = 'live' then f.status else p.state end,
       case when f.status = 'paid' then least(f.execution_date, current_date) end, p.return_reason
from earlier_payments p
join bank_files f on f.id = p.file_id
join disbursements d on d.reference = p.disbursement
order by f.sequence, d.date, d.merchant_id;

insert into payment_attempts (disbursement, attempt, payment, amount, sent_on, ended_on)
select p.disbursement, p.attempt, p.end_to_end_id, p.amount,
       coalesce(sent.effective_date, current_date),
       case when p.state <> 'live' then coalesce(back.effective_date, current_date) end
from earlier_payments p
left join postings sent on sent.key = 'bank-out:' || p.end_to_end_id
left join postings back on back.key = 'bank-back:' || p.end_to_end_id;

alter table disbursements rename end_to_end_id to latest_payment;
-- The sum of its live attempts. Whatever the code does, no more than the amount can be sent.
alter table disbursements add sent int8 not null default 0;
update disbursements set sent = amount where status in ('sent', 'paid') and amount > 0;
alter table disbursements
    add unsent int8 not null generated always as (amount - sent) stored,
    add constraint sent_once check (sent between 0 and amount);

-- Disbursements that the bank may have paid, although no payment here says so.
create view disbursements_in_doubt as
select d.reference from bank_doubts x
join disbursements d on d.reference between x.first_reference and x.last_reference
union
select d.reference from (select distinct first_day, last_day from bank_doubts) x
join disbursements d on d.date between x.first_day and x.last_day
union
select a.disbursement from bank_payments p join payment_attempts a on a.payment = p.end_to_end_id
where p.file_id in (
    select id from bank_files where message_id in (select message_id from bank_doubts)
    union
    select file_id from bank_alerts where code = 'cancelled_file_executed' and resolved_at is null);

-- Where and by which transaction its one row was written. A restore writes the row anew, so the two
-- no longer fit. A standby has the very same bytes.
create table restore_guard (
    only_row   bool primary key default true check (only_row),
    cluster_id int8 not null default (pg_control_system()).system_identifier,
    table_id   oid not null,
    written_by xid not null default pg_current_xact_id()::xid
);
insert into restore_guard (table_id) values ('restore_guard'::regclass);
