-- The digest that went out as each day's `audit.digest` event, so that replicas send one.
create table daily_digests (
    day    date primary key,
    digest text not null
);
