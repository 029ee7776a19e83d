SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.lock_and_load(account_ids text[], request_ids uuid[], settled_ids uuid[]) RETURNS TABLE(number bigint, account text, currency text, balance bigint, at timestamp with time zone, id uuid, fingerprint uuid)
    LANGUAGE plpgsql
    AS $$
begin
    return query
        select a.number, a.id, a.currency, a.balance, a.last_entry_at, null::uuid, null::uuid
        from accounts a where a.id = any(account_ids)
        order by a.id, a.currency for no key update;
    return query
        select null::int8, null::text, null::text, null::int8, t.created_at, t.id, t.fingerprint
        from transactions t where t.id = any(request_ids)
        union all select null, null, null, null, null, u.id, u.fingerprint
        from unfunded_requests u where u.id = any(request_ids)
        union all select null, null, null, null, null, t.settles, null
        from transactions t where t.settles = any(settled_ids) and t.settles is not null;
end
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public._platform_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.accounts (
    number bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    folded_id text COLLATE pg_catalog."C",
    balance bigint DEFAULT 0 NOT NULL,
    last_entry_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT only_system_accounts_go_negative CHECK (((balance >= 0) OR (id ~~ 'system:%'::text)))
)
WITH (fillfactor='50');
ALTER TABLE public.accounts ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.accounts_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.audit_log (
    sequence bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    actor text NOT NULL,
    actor_key_id text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    detail text NOT NULL,
    trace_id text NOT NULL
);
ALTER TABLE public.audit_log ALTER COLUMN sequence ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_log_sequence_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.entries (
    account bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    change bigint NOT NULL,
    balance_after bigint NOT NULL,
    transaction_id uuid NOT NULL,
    of_posting boolean NOT NULL,
    CONSTRAINT entries_change_check CHECK ((change <> 0))
);
CREATE TABLE public.pending_events (
    id uuid NOT NULL,
    body text NOT NULL,
    traceparent text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.quotes (
    id uuid NOT NULL,
    sender_id text NOT NULL COLLATE pg_catalog."C",
    recipient_id text NOT NULL COLLATE pg_catalog."C",
    source_amount bigint NOT NULL,
    source_currency text NOT NULL COLLATE pg_catalog."C",
    rate numeric NOT NULL,
    target_amount bigint NOT NULL,
    target_currency text NOT NULL COLLATE pg_catalog."C",
    spread_amount bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT quotes_check CHECK ((target_currency <> source_currency)),
    CONSTRAINT quotes_rate_check CHECK ((rate > (0)::numeric)),
    CONSTRAINT quotes_source_amount_check CHECK ((source_amount > 0)),
    CONSTRAINT quotes_spread_amount_check CHECK ((spread_amount >= 0)),
    CONSTRAINT quotes_target_amount_check CHECK ((target_amount > 0))
);
CREATE TABLE public.rate_feed (
    only_row boolean DEFAULT true NOT NULL,
    polled_at timestamp with time zone NOT NULL,
    error text,
    CONSTRAINT rate_feed_only_row_check CHECK (only_row)
);
CREATE TABLE public.rates (
    base text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    rate numeric NOT NULL,
    as_of timestamp with time zone NOT NULL,
    CONSTRAINT rates_check CHECK ((currency <> base)),
    CONSTRAINT rates_rate_check CHECK ((rate > (0)::numeric))
);
CREATE TABLE public.transactions (
    id uuid NOT NULL,
    fingerprint uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    amount bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    request_id text NOT NULL COLLATE pg_catalog."C",
    sender_id text NOT NULL COLLATE pg_catalog."C",
    recipient_id text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    message text NOT NULL,
    settles uuid,
    rate numeric,
    target_amount bigint,
    target_currency text COLLATE pg_catalog."C",
    spread_amount bigint,
    CONSTRAINT moves_money CHECK (((amount > 0) OR ((amount = 0) AND (kind = 'posting'::text))))
);
CREATE TABLE public.unfunded_requests (
    id uuid NOT NULL,
    fingerprint uuid NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
COPY public._platform_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	audit and events	2026-12-29 04:08:09.223471+00	t	\\x10d7a3ff2550243ea2236fd0fc9d0530d092a088afb211e765c8c7ed4c9f75ccc10a156fa9e9227a0466e80b7875582f	28290551
\.
COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	ledger	2026-12-29 04:08:09.26634+00	t	\\xf12598b018ce82f2b05aab050588397419b85752b99f04b57a0bed4cc7a8a50f07c79f196160c659677f998f797d808b	59314330
2	conversion	2026-12-29 04:08:09.329015+00	t	\\xc5860612b822fcdb0b588b4826a88bc4ecd60a81b29d9cef49fdfb0eb13c7cd7a68cded150d564b09ade5df89a8e95ad	39603143
\.
COPY public.accounts (number, id, currency, folded_id, balance, last_entry_at, created_at) FROM stdin;
12	merchant:debtor	EUR	merchant:debtor	0	2026-12-29 04:08:14.57393+00	2026-12-29 04:08:13.912636+00
4	system:funding	EUR	system:funding	-138000	2026-12-29 04:08:12.217644+00	2026-12-29 04:08:11.791153+00
11	merchant:cedar	EUR	merchant:cedar	35162	2026-12-29 04:08:14.875468+00	2026-12-29 04:08:13.912636+00
2	ben	EUR	\N	100924	2026-12-29 04:08:12.271846+00	2026-12-29 04:08:11.67188+00
1	ana	EUR	\N	27076	2026-12-29 04:08:12.482117+00	2026-12-29 04:08:11.61711+00
3	chie	JPY	\N	18581	2026-12-29 04:08:12.482117+00	2026-12-29 04:08:11.724094+00
5	system:conversion	EUR	system:conversion	10000	2026-12-29 04:08:12.482117+00	2026-12-29 04:08:12.480795+00
6	system:conversion	JPY	system:conversion	-18675	2026-12-29 04:08:12.482117+00	2026-12-29 04:08:12.480795+00
7	system:revenue	JPY	system:revenue	94	2026-12-29 04:08:12.482117+00	2026-12-29 04:08:12.480795+00
13	merchant:gorse	GBP	merchant:gorse	7410	2026-12-29 04:08:13.915585+00	2026-12-29 04:08:13.912636+00
14	merchant:held	EUR	merchant:held	5943	2026-12-29 04:08:13.915586+00	2026-12-29 04:08:13.912636+00
15	merchant:pine	EUR	merchant:pine	21729	2026-12-29 04:08:13.915582+00	2026-12-29 04:08:13.912636+00
16	system:clearing	EUR	system:clearing	-140648	2026-12-29 04:08:13.915586+00	2026-12-29 04:08:13.912636+00
17	system:clearing	GBP	system:clearing	-7500	2026-12-29 04:08:13.915585+00	2026-12-29 04:08:13.912636+00
18	system:debt	EUR	system:debt	-17030	2026-12-29 04:08:13.915581+00	2026-12-29 04:08:13.912636+00
19	system:revenue	EUR	system:revenue	3027	2026-12-29 04:08:13.915586+00	2026-12-29 04:08:13.912636+00
20	system:revenue	GBP	system:revenue	90	2026-12-29 04:08:13.915585+00	2026-12-29 04:08:13.912636+00
8	merchant:Café	EUR	merchant:café	0	2026-12-29 04:08:15.085248+00	2026-12-29 04:08:13.912636+00
9	merchant:alder	EUR	merchant:alder	0	2026-12-29 04:08:15.085249+00	2026-12-29 04:08:13.912636+00
10	merchant:birch	EUR	merchant:birch	0	2026-12-29 04:08:15.08525+00	2026-12-29 04:08:13.912636+00
21	system:bank	EUR	system:bank	91817	2026-12-29 04:08:15.08525+00	2026-12-29 04:08:14.258354+00
\.
COPY public.audit_log (sequence, at, actor, actor_key_id, action, subject, detail, trace_id) FROM stdin;
1	2026-12-29 04:08:12.326497+00	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	rates.changed	EUR	as of 2026-12-29T04:08:12.323386Z: JPY 186.75, USD 1.1684	0e7bc537ed5144854fa7e75813ff4450
\.
COPY public.entries (account, at, change, balance_after, transaction_id, of_posting) FROM stdin;
4	2026-12-29 04:08:11.792906+00	-50000	-50000	0c5a5ac1-bd17-86eb-900d-75bcd1560fae	f
1	2026-12-29 04:08:11.792906+00	50000	50000	0c5a5ac1-bd17-86eb-900d-75bcd1560fae	f
1	2026-12-29 04:08:11.849362+00	-12050	37950	991c5077-43da-8bdc-8ea2-2308261a5e6e	f
2	2026-12-29 04:08:11.849362+00	12050	12050	991c5077-43da-8bdc-8ea2-2308261a5e6e	f
2	2026-12-29 04:08:11.903049+00	-2000	10050	c176d096-c4ce-8e82-88de-ed8412f6f938	f
4	2026-12-29 04:08:11.903049+00	2000	-48000	c176d096-c4ce-8e82-88de-ed8412f6f938	f
1	2026-12-29 04:08:11.959829+00	-999	36951	f3efb9ed-ea50-8a3c-8695-bc972de6d8b2	f
2	2026-12-29 04:08:11.959829+00	999	11049	f3efb9ed-ea50-8a3c-8695-bc972de6d8b2	f
1	2026-12-29 04:08:12.013883+00	-500	36451	56e43e2c-c8cb-84e4-99d7-dffe55fce3fb	f
2	2026-12-29 04:08:12.013883+00	500	11549	56e43e2c-c8cb-84e4-99d7-dffe55fce3fb	f
2	2026-12-29 04:08:12.109174+00	-500	11049	f998e1c9-7a86-81b5-8db9-f8747246c0d6	f
1	2026-12-29 04:08:12.109174+00	500	36951	f998e1c9-7a86-81b5-8db9-f8747246c0d6	f
4	2026-12-29 04:08:12.217644+00	-90000	-138000	ba3f7a84-fe5f-8dc5-897b-18ab1a5c544e	f
2	2026-12-29 04:08:12.217644+00	90000	101049	ba3f7a84-fe5f-8dc5-897b-18ab1a5c544e	f
2	2026-12-29 04:08:12.271846+00	-125	100924	f8098abe-ef5d-881b-a3e9-32eb7dd0bb26	f
1	2026-12-29 04:08:12.271846+00	125	37076	f8098abe-ef5d-881b-a3e9-32eb7dd0bb26	f
1	2026-12-29 04:08:12.482117+00	-10000	27076	c05fec7b-5c67-8a0e-adee-fb6c52b08e98	f
5	2026-12-29 04:08:12.482117+00	10000	10000	c05fec7b-5c67-8a0e-adee-fb6c52b08e98	f
6	2026-12-29 04:08:12.482117+00	-18675	-18675	c05fec7b-5c67-8a0e-adee-fb6c52b08e98	f
7	2026-12-29 04:08:12.482117+00	94	94	c05fec7b-5c67-8a0e-adee-fb6c52b08e98	f
3	2026-12-29 04:08:12.482117+00	18581	18581	c05fec7b-5c67-8a0e-adee-fb6c52b08e98	f
9	2026-12-29 04:08:13.915571+00	20420	20420	127cb538-bc52-8882-9c18-bdf9df7b53f8	t
16	2026-12-29 04:08:13.915571+00	-20619	-20619	127cb538-bc52-8882-9c18-bdf9df7b53f8	t
19	2026-12-29 04:08:13.915571+00	199	199	127cb538-bc52-8882-9c18-bdf9df7b53f8	t
9	2026-12-29 04:08:13.915572+00	3117	23537	1d3cba01-1cac-8522-9f46-140bd33d30a8	t
16	2026-12-29 04:08:13.915572+00	-3150	-23769	1d3cba01-1cac-8522-9f46-140bd33d30a8	t
19	2026-12-29 04:08:13.915572+00	33	232	1d3cba01-1cac-8522-9f46-140bd33d30a8	t
16	2026-12-29 04:08:13.915573+00	5000	-18769	fa437607-572e-85bb-ba22-04469d0c0127	t
18	2026-12-29 04:08:13.915573+00	-5000	-5000	fa437607-572e-85bb-ba22-04469d0c0127	t
9	2026-12-29 04:08:13.915574+00	29695	53232	87fdd9cd-fb6a-8a87-970a-ac28d67656a1	t
16	2026-12-29 04:08:13.915574+00	-35000	-53769	87fdd9cd-fb6a-8a87-970a-ac28d67656a1	t
18	2026-12-29 04:08:13.915574+00	5000	0	87fdd9cd-fb6a-8a87-970a-ac28d67656a1	t
19	2026-12-29 04:08:13.915574+00	305	537	87fdd9cd-fb6a-8a87-970a-ac28d67656a1	t
10	2026-12-29 04:08:13.915575+00	9905	9905	b5adfa22-e902-8fdf-8237-661e32490d39	t
16	2026-12-29 04:08:13.915575+00	-10000	-63769	b5adfa22-e902-8fdf-8237-661e32490d39	t
19	2026-12-29 04:08:13.915575+00	95	632	b5adfa22-e902-8fdf-8237-661e32490d39	t
10	2026-12-29 04:08:13.915576+00	6519	16424	b5d1b33d-f7ea-8dc8-b748-cbb9e1f80aac	t
16	2026-12-29 04:08:13.915576+00	-8000	-71769	b5d1b33d-f7ea-8dc8-b748-cbb9e1f80aac	t
19	2026-12-29 04:08:13.915576+00	1481	2113	b5d1b33d-f7ea-8dc8-b748-cbb9e1f80aac	t
11	2026-12-29 04:08:13.915577+00	29714	29714	1cb0af1f-6eba-8e59-8b85-da37d6ed48cc	t
16	2026-12-29 04:08:13.915577+00	-29999	-101768	1cb0af1f-6eba-8e59-8b85-da37d6ed48cc	t
19	2026-12-29 04:08:13.915577+00	285	2398	1cb0af1f-6eba-8e59-8b85-da37d6ed48cc	t
11	2026-12-29 04:08:13.915578+00	5448	35162	91dfbad0-b048-8f66-a179-933c59e34eb5	t
16	2026-12-29 04:08:13.915578+00	-5500	-107268	91dfbad0-b048-8f66-a179-933c59e34eb5	t
19	2026-12-29 04:08:13.915578+00	52	2450	91dfbad0-b048-8f66-a179-933c59e34eb5	t
12	2026-12-29 04:08:13.915579+00	19810	19810	fdb3a766-edac-8523-b0e3-706b3cf94b3d	t
16	2026-12-29 04:08:13.915579+00	-20000	-127268	fdb3a766-edac-8523-b0e3-706b3cf94b3d	t
19	2026-12-29 04:08:13.915579+00	190	2640	fdb3a766-edac-8523-b0e3-706b3cf94b3d	t
16	2026-12-29 04:08:13.91558+00	20000	-107268	f231dc84-f0f3-8b71-bd64-97307927b2d8	t
18	2026-12-29 04:08:13.91558+00	-20000	-20000	f231dc84-f0f3-8b71-bd64-97307927b2d8	t
16	2026-12-29 04:08:13.915581+00	-3000	-110268	28307fb6-99e0-8b70-a5dc-10ffc611dff6	t
18	2026-12-29 04:08:13.915581+00	2970	-17030	28307fb6-99e0-8b70-a5dc-10ffc611dff6	t
19	2026-12-29 04:08:13.915581+00	30	2670	28307fb6-99e0-8b70-a5dc-10ffc611dff6	t
15	2026-12-29 04:08:13.915582+00	21729	21729	456283af-559f-82a9-9bbf-b0f7433b5c1b	t
16	2026-12-29 04:08:13.915582+00	-22005	-132273	456283af-559f-82a9-9bbf-b0f7433b5c1b	t
19	2026-12-29 04:08:13.915582+00	276	2946	456283af-559f-82a9-9bbf-b0f7433b5c1b	t
8	2026-12-29 04:08:13.915583+00	1188	1188	016b61ed-f252-85dd-82b2-1815c8c0457a	t
16	2026-12-29 04:08:13.915583+00	-1200	-133473	016b61ed-f252-85dd-82b2-1815c8c0457a	t
19	2026-12-29 04:08:13.915583+00	12	2958	016b61ed-f252-85dd-82b2-1815c8c0457a	t
8	2026-12-29 04:08:13.915584+00	1163	2351	be3fdb6c-a53b-81c6-a309-501dbf6b6d96	t
16	2026-12-29 04:08:13.915584+00	-1175	-134648	be3fdb6c-a53b-81c6-a309-501dbf6b6d96	t
19	2026-12-29 04:08:13.915584+00	12	2970	be3fdb6c-a53b-81c6-a309-501dbf6b6d96	t
13	2026-12-29 04:08:13.915585+00	7410	7410	1a0341a4-44d5-8082-a85c-8b761ffc41bd	t
17	2026-12-29 04:08:13.915585+00	-7500	-7500	1a0341a4-44d5-8082-a85c-8b761ffc41bd	t
20	2026-12-29 04:08:13.915585+00	90	90	1a0341a4-44d5-8082-a85c-8b761ffc41bd	t
14	2026-12-29 04:08:13.915586+00	5943	5943	4cbb4e82-03ad-8ced-bbf3-7a04433127ed	t
16	2026-12-29 04:08:13.915586+00	-6000	-140648	4cbb4e82-03ad-8ced-bbf3-7a04433127ed	t
19	2026-12-29 04:08:13.915586+00	57	3027	4cbb4e82-03ad-8ced-bbf3-7a04433127ed	t
10	2026-12-29 04:08:14.259953+00	-9905	6519	4498a490-110f-88e6-aca5-b2de57021bf7	t
21	2026-12-29 04:08:14.259953+00	9905	9905	4498a490-110f-88e6-aca5-b2de57021bf7	t
9	2026-12-29 04:08:14.259954+00	-20420	32812	5621df26-d361-8ba1-8429-c67be58637df	t
21	2026-12-29 04:08:14.259954+00	20420	30325	5621df26-d361-8ba1-8429-c67be58637df	t
9	2026-12-29 04:08:14.259955+00	-3117	29695	28053498-c34d-8608-a28a-b67531deef7d	t
21	2026-12-29 04:08:14.259955+00	3117	33442	28053498-c34d-8608-a28a-b67531deef7d	t
10	2026-12-29 04:08:14.356362+00	9905	16424	3c43c5fb-210c-89f4-956f-55892253ec5c	t
21	2026-12-29 04:08:14.356362+00	-9905	23537	3c43c5fb-210c-89f4-956f-55892253ec5c	t
9	2026-12-29 04:08:14.356363+00	20420	50115	86b74504-72ec-8ac2-a537-5185faadaa1a	t
21	2026-12-29 04:08:14.356363+00	-20420	3117	86b74504-72ec-8ac2-a537-5185faadaa1a	t
9	2026-12-29 04:08:14.356364+00	3117	53232	5671e730-a24e-8905-b3e4-4942cc0a61d6	t
21	2026-12-29 04:08:14.356364+00	-3117	0	5671e730-a24e-8905-b3e4-4942cc0a61d6	t
10	2026-12-29 04:08:14.573927+00	-9905	6519	c6be4e1f-1ddd-8748-a1b2-a1f30b04ac81	t
21	2026-12-29 04:08:14.573927+00	9905	9905	c6be4e1f-1ddd-8748-a1b2-a1f30b04ac81	t
9	2026-12-29 04:08:14.573928+00	-20420	32812	654631aa-99b9-8fce-bef6-81d47be7ecbb	t
21	2026-12-29 04:08:14.573928+00	20420	30325	654631aa-99b9-8fce-bef6-81d47be7ecbb	t
9	2026-12-29 04:08:14.573929+00	-3117	29695	3cf5f24f-be12-89ce-9be3-f86ee5a3104c	t
21	2026-12-29 04:08:14.573929+00	3117	33442	3cf5f24f-be12-89ce-9be3-f86ee5a3104c	t
12	2026-12-29 04:08:14.57393+00	-19810	0	4ae13df2-847d-89f0-9532-ba5e14c4122a	t
21	2026-12-29 04:08:14.57393+00	19810	53252	4ae13df2-847d-89f0-9532-ba5e14c4122a	t
11	2026-12-29 04:08:14.573931+00	-29714	5448	bb5f842a-5f48-8640-a005-e01ea533c8dd	t
21	2026-12-29 04:08:14.573931+00	29714	82966	bb5f842a-5f48-8640-a005-e01ea533c8dd	t
8	2026-12-29 04:08:14.573932+00	-1188	1163	1c907442-02f2-8085-a161-a8919d19acd9	t
21	2026-12-29 04:08:14.573932+00	1188	84154	1c907442-02f2-8085-a161-a8919d19acd9	t
11	2026-12-29 04:08:14.875468+00	29714	35162	faa20208-f25a-89d8-a491-855a098ff569	t
21	2026-12-29 04:08:14.875468+00	-29714	54440	faa20208-f25a-89d8-a491-855a098ff569	t
8	2026-12-29 04:08:15.085248+00	-1163	0	1aa40b59-c0f5-8c59-a8ae-1fe9cceee6da	t
21	2026-12-29 04:08:15.085248+00	1163	55603	1aa40b59-c0f5-8c59-a8ae-1fe9cceee6da	t
9	2026-12-29 04:08:15.085249+00	-29695	0	bcb758e6-c590-87e0-b7df-c518105c645a	t
21	2026-12-29 04:08:15.085249+00	29695	85298	bcb758e6-c590-87e0-b7df-c518105c645a	t
10	2026-12-29 04:08:15.08525+00	-6519	0	474b9ebe-9e85-8785-8131-45901145b344	t
21	2026-12-29 04:08:15.08525+00	6519	91817	474b9ebe-9e85-8785-8131-45901145b344	t
\.
COPY public.pending_events (id, body, traceparent, created_at, attempts, due_at) FROM stdin;
\.
COPY public.quotes (id, sender_id, recipient_id, source_amount, source_currency, rate, target_amount, target_currency, spread_amount, expires_at) FROM stdin;
1642c70c-03a7-4316-bf3b-4ca78dc1f8b6	ana	chie	10000	EUR	186.75	18581	JPY	94	2090-05-15 07:41:32.389321+00
94f2d296-755e-47ef-b37d-bca8be61b8aa	ben	chie	3333	EUR	186.75	6193	JPY	31	2090-05-15 07:41:32.545644+00
\.
COPY public.rate_feed (only_row, polled_at, error) FROM stdin;
\.
COPY public.rates (base, currency, rate, as_of) FROM stdin;
EUR	JPY	186.75	2026-12-29 04:08:12.323386+00
EUR	USD	1.1684	2026-12-29 04:08:12.323386+00
\.
COPY public.transactions (id, fingerprint, created_at, amount, kind, request_id, sender_id, recipient_id, currency, message, settles, rate, target_amount, target_currency, spread_amount) FROM stdin;
0c5a5ac1-bd17-86eb-900d-75bcd1560fae	c938cf77-1474-8034-8a81-dc510a4f2469	2026-12-29 04:08:11.792906+00	50000	deposit	top-up	system:funding	ana	EUR		\N	\N	\N	\N	\N
991c5077-43da-8bdc-8ea2-2308261a5e6e	a130c1ae-6e89-8e33-bec0-99c7232a5ef0	2026-12-29 04:08:11.849362+00	12050	transfer	rent	ana	ben	EUR	Rent, März	\N	\N	\N	\N	\N
c176d096-c4ce-8e82-88de-ed8412f6f938	e0b30efa-51a9-8c3b-8ea4-62883ab7d442	2026-12-29 04:08:11.903049+00	2000	withdrawal	cash	ben	system:funding	EUR		\N	\N	\N	\N	\N
f3efb9ed-ea50-8a3c-8695-bc972de6d8b2	08327112-a10b-8fce-a530-11d50b4e52fb	2026-12-29 04:08:11.959829+00	999	transfer	lunch	ana	ben	EUR		\N	\N	\N	\N	\N
56e43e2c-c8cb-84e4-99d7-dffe55fce3fb	08af2139-c6f4-8ce0-bfa6-4e1ef84f67eb	2026-12-29 04:08:12.013883+00	500	transfer	mistake	ana	ben	EUR		\N	\N	\N	\N	\N
f998e1c9-7a86-81b5-8db9-f8747246c0d6	7a4b7e5c-4ab2-8576-9597-c7f4c023502a	2026-12-29 04:08:12.109174+00	500	reversal	undo	ben	ana	EUR		56e43e2c-c8cb-84e4-99d7-dffe55fce3fb	\N	\N	\N	\N
ba3f7a84-fe5f-8dc5-897b-18ab1a5c544e	3f9b33e9-4e3b-8404-9a3e-8506ae4d8adf	2026-12-29 04:08:12.217644+00	90000	deposit	wages	system:funding	ben	EUR		\N	\N	\N	\N	\N
f8098abe-ef5d-881b-a3e9-32eb7dd0bb26	b3c7b873-ef5a-859b-b9b3-e8c499011699	2026-12-29 04:08:12.271846+00	125	transfer	first	ben	ana	EUR		\N	\N	\N	\N	\N
c05fec7b-5c67-8a0e-adee-fb6c52b08e98	4026c7f9-7612-8285-800b-123d6f30126a	2026-12-29 04:08:12.482117+00	10000	conversion	gift	ana	chie	EUR	A gift	1642c70c-03a7-4316-bf3b-4ca78dc1f8b6	186.75	18581	JPY	94
127cb538-bc52-8882-9c18-bdf9df7b53f8	95f35818-3322-8978-b2e5-00f867f1f307	2026-12-29 04:08:13.915571+00	20619	posting	disbursement:ZDK0W7QEDGXG20240111	system:clearing	merchant:alder	EUR	Disbursement ZDK0W7QEDGXG20240111	\N	\N	\N	\N	\N
1d3cba01-1cac-8522-9f46-140bd33d30a8	52102a29-eae2-80e9-a814-813d06117e6e	2026-12-29 04:08:13.915572+00	3150	posting	disbursement:ZDK0W7QEDGXG20240112	system:clearing	merchant:alder	EUR	Disbursement ZDK0W7QEDGXG20240112	\N	\N	\N	\N	\N
fa437607-572e-85bb-ba22-04469d0c0127	d8153a30-8724-8f4a-84ef-1c6a84a68f7b	2026-12-29 04:08:13.915573+00	5000	posting	disbursement:ZDK0W7QEDGXG20240212	system:debt	system:clearing	EUR	Disbursement ZDK0W7QEDGXG20240212	\N	\N	\N	\N	\N
87fdd9cd-fb6a-8a87-970a-ac28d67656a1	68f8f777-55b5-8902-bad4-09c93ea39fd6	2026-12-29 04:08:13.915574+00	35000	posting	disbursement:ZDK0W7QEDGXG20240213	system:clearing	merchant:alder	EUR	Disbursement ZDK0W7QEDGXG20240213	\N	\N	\N	\N	\N
b5adfa22-e902-8fdf-8237-661e32490d39	ba3687d1-b651-8765-9996-7b7ca16595b0	2026-12-29 04:08:13.915575+00	10000	posting	disbursement:MA2HZ255PFJ920240110	system:clearing	merchant:birch	EUR	Disbursement MA2HZ255PFJ920240110	\N	\N	\N	\N	\N
b5d1b33d-f7ea-8dc8-b748-cbb9e1f80aac	73d29241-82a2-84c0-bdef-091aeb367a2f	2026-12-29 04:08:13.915576+00	8000	posting	disbursement:MA2HZ255PFJ920240214	system:clearing	merchant:birch	EUR	Disbursement MA2HZ255PFJ920240214	\N	\N	\N	\N	\N
1cb0af1f-6eba-8e59-8b85-da37d6ed48cc	72a7384a-6a44-8a5d-b9ed-70cf763b4cf9	2026-12-29 04:08:13.915577+00	29999	posting	disbursement:C76SK7QSXPNF20240121	system:clearing	merchant:cedar	EUR	Disbursement C76SK7QSXPNF20240121	\N	\N	\N	\N	\N
91dfbad0-b048-8f66-a179-933c59e34eb5	c013ccc8-b970-8633-8187-9042f51577c0	2026-12-29 04:08:13.915578+00	5500	posting	disbursement:C76SK7QSXPNF20240221	system:clearing	merchant:cedar	EUR	Disbursement C76SK7QSXPNF20240221	\N	\N	\N	\N	\N
fdb3a766-edac-8523-b0e3-706b3cf94b3d	087e7e3f-b078-8fab-866b-df0cc2fe3a76	2026-12-29 04:08:13.915579+00	20000	posting	disbursement:WCQ937P9QP5020240116	system:clearing	merchant:debtor	EUR	Disbursement WCQ937P9QP5020240116	\N	\N	\N	\N	\N
f231dc84-f0f3-8b71-bd64-97307927b2d8	fc0147d8-a759-8608-ad05-284ae428659b	2026-12-29 04:08:13.91558+00	20000	posting	disbursement:WCQ937P9QP5020240126	system:debt	system:clearing	EUR	Disbursement WCQ937P9QP5020240126	\N	\N	\N	\N	\N
28307fb6-99e0-8b70-a5dc-10ffc611dff6	f559fb7b-d1bd-88e5-bcb0-b0cc7655ff11	2026-12-29 04:08:13.915581+00	3000	posting	disbursement:WCQ937P9QP5020240216	system:clearing	system:debt	EUR	Disbursement WCQ937P9QP5020240216	\N	\N	\N	\N	\N
456283af-559f-82a9-9bbf-b0f7433b5c1b	3433675b-a109-80d5-8187-c051cba2cce4	2026-12-29 04:08:13.915582+00	22005	posting	disbursement:JJ3JKJSHRQQ020240112	system:clearing	merchant:pine	EUR	Disbursement JJ3JKJSHRQQ020240112	\N	\N	\N	\N	\N
016b61ed-f252-85dd-82b2-1815c8c0457a	89b87d03-c4c9-8827-860a-3982b36ea51d	2026-12-29 04:08:13.915583+00	1200	posting	disbursement:1F6BDRD72EN120240123	system:clearing	merchant:Café	EUR	Disbursement 1F6BDRD72EN120240123	\N	\N	\N	\N	\N
be3fdb6c-a53b-81c6-a309-501dbf6b6d96	fc469b8f-3914-8553-bbc9-e084dc891090	2026-12-29 04:08:13.915584+00	1175	posting	disbursement:1F6BDRD72EN120240204	system:clearing	merchant:Café	EUR	Disbursement 1F6BDRD72EN120240204	\N	\N	\N	\N	\N
1a0341a4-44d5-8082-a85c-8b761ffc41bd	c7b2ff25-6024-8f34-91b0-50c82981ed2a	2026-12-29 04:08:13.915585+00	7500	posting	disbursement:3XQPV2PDZVFJ20240202	system:clearing	merchant:gorse	GBP	Disbursement 3XQPV2PDZVFJ20240202	\N	\N	\N	\N	\N
4cbb4e82-03ad-8ced-bbf3-7a04433127ed	5a67f925-5e90-8d87-956f-bde9afe69513	2026-12-29 04:08:13.915586+00	6000	posting	disbursement:2DAD7BVFG11B20240111	system:clearing	merchant:held	EUR	Disbursement 2DAD7BVFG11B20240111	\N	\N	\N	\N	\N
4498a490-110f-88e6-aca5-b2de57021bf7	abc4a9db-bb88-8f4f-8a7d-833c57eeeb00	2026-12-29 04:08:14.259953+00	9905	posting	bank-out:MA2HZ255PFJ920240110-1	merchant:birch	system:bank	EUR	Bank payment MA2HZ255PFJ920240110-1	\N	\N	\N	\N	\N
5621df26-d361-8ba1-8429-c67be58637df	827f3730-971e-8588-86c3-f8d5d8d084c7	2026-12-29 04:08:14.259954+00	20420	posting	bank-out:ZDK0W7QEDGXG20240111-1	merchant:alder	system:bank	EUR	Bank payment ZDK0W7QEDGXG20240111-1	\N	\N	\N	\N	\N
28053498-c34d-8608-a28a-b67531deef7d	a8bdce9b-65b1-8374-8046-87c658afe83c	2026-12-29 04:08:14.259955+00	3117	posting	bank-out:ZDK0W7QEDGXG20240112-1	merchant:alder	system:bank	EUR	Bank payment ZDK0W7QEDGXG20240112-1	\N	\N	\N	\N	\N
3c43c5fb-210c-89f4-956f-55892253ec5c	aef7dd45-6d5e-8a25-846d-4a55655559b5	2026-12-29 04:08:14.356362+00	9905	posting	bank-back:MA2HZ255PFJ920240110-1	system:bank	merchant:birch	EUR	Cancelled payment MA2HZ255PFJ920240110-1	\N	\N	\N	\N	\N
86b74504-72ec-8ac2-a537-5185faadaa1a	6bcc38b1-9ee3-8ee4-8c1a-01fc4d2d9f92	2026-12-29 04:08:14.356363+00	20420	posting	bank-back:ZDK0W7QEDGXG20240111-1	system:bank	merchant:alder	EUR	Cancelled payment ZDK0W7QEDGXG20240111-1	\N	\N	\N	\N	\N
5671e730-a24e-8905-b3e4-4942cc0a61d6	2f1ff580-b6b3-8ce1-8174-a68becea9709	2026-12-29 04:08:14.356364+00	3117	posting	bank-back:ZDK0W7QEDGXG20240112-1	system:bank	merchant:alder	EUR	Cancelled payment ZDK0W7QEDGXG20240112-1	\N	\N	\N	\N	\N
c6be4e1f-1ddd-8748-a1b2-a1f30b04ac81	abc4a9db-bb88-8f4f-8a7d-833c57eeeb00	2026-12-29 04:08:14.573927+00	9905	posting	bank-out:MA2HZ255PFJ920240110-2	merchant:birch	system:bank	EUR	Bank payment MA2HZ255PFJ920240110-2	\N	\N	\N	\N	\N
654631aa-99b9-8fce-bef6-81d47be7ecbb	827f3730-971e-8588-86c3-f8d5d8d084c7	2026-12-29 04:08:14.573928+00	20420	posting	bank-out:ZDK0W7QEDGXG20240111-2	merchant:alder	system:bank	EUR	Bank payment ZDK0W7QEDGXG20240111-2	\N	\N	\N	\N	\N
3cf5f24f-be12-89ce-9be3-f86ee5a3104c	a8bdce9b-65b1-8374-8046-87c658afe83c	2026-12-29 04:08:14.573929+00	3117	posting	bank-out:ZDK0W7QEDGXG20240112-2	merchant:alder	system:bank	EUR	Bank payment ZDK0W7QEDGXG20240112-2	\N	\N	\N	\N	\N
4ae13df2-847d-89f0-9532-ba5e14c4122a	09c0e9c1-56c4-8b7c-8980-6af379be1b51	2026-12-29 04:08:14.57393+00	19810	posting	bank-out:WCQ937P9QP5020240116-1	merchant:debtor	system:bank	EUR	Bank payment WCQ937P9QP5020240116-1	\N	\N	\N	\N	\N
bb5f842a-5f48-8640-a005-e01ea533c8dd	624f0ed6-fbfa-8523-8338-9404bfbe2555	2026-12-29 04:08:14.573931+00	29714	posting	bank-out:C76SK7QSXPNF20240121-1	merchant:cedar	system:bank	EUR	Bank payment C76SK7QSXPNF20240121-1	\N	\N	\N	\N	\N
1c907442-02f2-8085-a161-a8919d19acd9	33fbab59-605f-8f1b-bb66-a054dce54142	2026-12-29 04:08:14.573932+00	1188	posting	bank-out:1F6BDRD72EN120240123-1	merchant:Café	system:bank	EUR	Bank payment 1F6BDRD72EN120240123-1	\N	\N	\N	\N	\N
faa20208-f25a-89d8-a491-855a098ff569	ed7fd9a3-2662-8ad7-ba5a-85ab6474dda6	2026-12-29 04:08:14.875468+00	29714	posting	bank-back:C76SK7QSXPNF20240121-1	system:bank	merchant:cedar	EUR	Returned payment C76SK7QSXPNF20240121-1	\N	\N	\N	\N	\N
1aa40b59-c0f5-8c59-a8ae-1fe9cceee6da	169b5d7b-b9d0-805d-94f3-8710fc174b30	2026-12-29 04:08:15.085248+00	1163	posting	bank-out:1F6BDRD72EN120240204-1	merchant:Café	system:bank	EUR	Bank payment 1F6BDRD72EN120240204-1	\N	\N	\N	\N	\N
bcb758e6-c590-87e0-b7df-c518105c645a	3997fbc0-cc8f-805d-98fb-0cdfdac62a22	2026-12-29 04:08:15.085249+00	29695	posting	bank-out:ZDK0W7QEDGXG20240213-1	merchant:alder	system:bank	EUR	Bank payment ZDK0W7QEDGXG20240213-1	\N	\N	\N	\N	\N
474b9ebe-9e85-8785-8131-45901145b344	ae796bbf-48d1-8e15-81b0-fe9096efcd51	2026-12-29 04:08:15.08525+00	6519	posting	bank-out:MA2HZ255PFJ920240214-1	merchant:birch	system:bank	EUR	Bank payment MA2HZ255PFJ920240214-1	\N	\N	\N	\N	\N
\.
COPY public.unfunded_requests (id, fingerprint, created_at) FROM stdin;
e310217e-4b17-8ec2-b4bf-1d4b2fb64fbd	678ddf95-5cbf-86e7-bcb5-f68f0636fcfd	2026-12-29 04:08:12.164262+00
ddd00a98-283e-85b2-acf0-19b43eb380e1	cebe15c7-c907-878a-9484-7349979c2cea	2026-12-29 04:08:12.271353+00
\.
SELECT pg_catalog.setval('public.accounts_number_seq', 21, true);
SELECT pg_catalog.setval('public.audit_log_sequence_seq', 1, true);
ALTER TABLE ONLY public._platform_migrations
    ADD CONSTRAINT _platform_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_id_currency_key UNIQUE (id, currency);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (account, at);
ALTER TABLE ONLY public.pending_events
    ADD CONSTRAINT pending_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.quotes
    ADD CONSTRAINT quotes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rate_feed
    ADD CONSTRAINT rate_feed_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.rates
    ADD CONSTRAINT rates_pkey PRIMARY KEY (base, currency);
ALTER TABLE ONLY public.transactions
    ADD CONSTRAINT transactions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.unfunded_requests
    ADD CONSTRAINT unfunded_requests_pkey PRIMARY KEY (id);
CREATE INDEX accounts_folded_id_idx ON public.accounts USING btree (folded_id) WHERE (folded_id IS NOT NULL);
CREATE INDEX entries_of_postings ON public.entries USING btree (transaction_id) WHERE of_posting;
CREATE UNIQUE INDEX one_account_for_each_user ON public.accounts USING btree (id) WHERE (folded_id IS NULL);
CREATE INDEX pending_events_due_at_idx ON public.pending_events USING btree (due_at);
CREATE INDEX postings_by_key ON public.transactions USING btree (request_id) WHERE (kind = 'posting'::text);
CREATE UNIQUE INDEX settled_once ON public.transactions USING btree (settles) WHERE (settles IS NOT NULL);
