-- An order or refund that comes by API names who sent it and when, so it needs no audit entry. Such
-- an order has a lot of its own. Both columns are null for the rows of a file.
alter table lots add author text, add entered_at timestamptz;
alter table refunds add author text, add entered_at timestamptz;
create index on lots (lower(author), entered_at) where author is not null;
create index on refunds (lower(author), entered_at) where author is not null;
