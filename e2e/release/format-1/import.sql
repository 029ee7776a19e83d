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
CREATE TABLE public.collection_totals (
    quarter timestamp with time zone NOT NULL,
    merchant text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    amount numeric NOT NULL,
    count bigint NOT NULL,
    CONSTRAINT collection_totals_amount_check CHECK ((amount > (0)::numeric)),
    CONSTRAINT collection_totals_count_check CHECK ((count > 0))
);
CREATE TABLE public.collections (
    received_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone NOT NULL,
    amount bigint NOT NULL,
    import bigint NOT NULL,
    line bigint NOT NULL,
    hash bytea NOT NULL,
    merchant text NOT NULL,
    payer text NOT NULL,
    permission_id text NOT NULL,
    currency text NOT NULL,
    CONSTRAINT collections_check CHECK (((amount > 0) AND (received_at <= due_at)))
);
CREATE TABLE public.file_chunks (
    import_id uuid NOT NULL,
    "position" integer NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE ONLY public.file_chunks ALTER COLUMN data SET STORAGE EXTERNAL;
CREATE TABLE public.imports (
    id uuid NOT NULL,
    sequence bigint NOT NULL,
    kind text NOT NULL,
    options jsonb NOT NULL,
    confirms uuid,
    bytes bigint NOT NULL,
    actor text NOT NULL,
    actor_role text NOT NULL,
    actor_key_id text NOT NULL,
    traceparent text NOT NULL,
    status text DEFAULT 'running'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    progress integer DEFAULT 0 NOT NULL,
    rows bigint DEFAULT 0 NOT NULL,
    accepted bigint DEFAULT 0 NOT NULL,
    duplicates bigint DEFAULT 0 NOT NULL,
    rejected bigint DEFAULT 0 NOT NULL,
    warnings bigint DEFAULT 0 NOT NULL,
    header text DEFAULT ''::text NOT NULL,
    error_code text,
    error text,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    finished_at timestamp with time zone,
    voided_at timestamp with time zone,
    CONSTRAINT imports_check CHECK (((status <> 'completed'::text) OR (rows = ((accepted + duplicates) + rejected)))),
    CONSTRAINT imports_check1 CHECK (((status = 'running'::text) = (finished_at IS NULL))),
    CONSTRAINT imports_check2 CHECK (((status = 'failed'::text) = (error_code IS NOT NULL))),
    CONSTRAINT imports_progress_check CHECK (((progress >= 0) AND (progress <= 100))),
    CONSTRAINT imports_status_check CHECK ((status = ANY (ARRAY['running'::text, 'completed'::text, 'failed'::text])))
);
ALTER TABLE public.imports ALTER COLUMN sequence ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.imports_sequence_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.merchants (
    identity text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    public_key text NOT NULL
);
CREATE TABLE public.payers (
    identity text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL,
    public_key text NOT NULL
);
CREATE TABLE public.pending_events (
    id uuid NOT NULL,
    body text NOT NULL,
    traceparent text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.problems (
    import bigint NOT NULL,
    rejected boolean NOT NULL,
    line bigint NOT NULL,
    ordinal bigint NOT NULL,
    code text NOT NULL,
    detail text NOT NULL,
    row_text text NOT NULL,
    row_csv text
);
COPY public._platform_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	audit and events	2026-12-29 04:08:09.233445+00	t	\\x10d7a3ff2550243ea2236fd0fc9d0530d092a088afb211e765c8c7ed4c9f75ccc10a156fa9e9227a0466e80b7875582f	20718706
\.
COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	imports	2026-12-29 04:08:09.267318+00	t	\\xfa0f1706741bbec34da385a1d8734b62bf14d53d18c87c4ef750286eeb1dabdb87c9c5fb466d8ab4e1e63ebd029a5890	43916945
2	collections	2026-12-29 04:08:09.312293+00	t	\\x84a7ec4706983fd4b99ecb352b0266e58976a9042638bae8b3867aa6432465fb5d4df2fb6ba34ee90e0211055c256099	49210385
\.
COPY public.audit_log (sequence, at, actor, actor_key_id, action, subject, detail, trace_id) FROM stdin;
1	2026-12-29 04:08:13.641278+00	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	import.voided	01a2bffc-01c7-721a-80c6-254fe7f6dc68	1 orders	cfca0d9d5a7c516d2a200bcada6edc58
\.
COPY public.collection_totals (quarter, merchant, currency, amount, count) FROM stdin;
2024-01-31 15:45:00+00	7	GBP	6440	1
2024-01-31 16:00:00+00	7	GBP	1205	1
2024-02-01 09:00:00+00	7	GBP	700	1
\.
COPY public.collections (received_at, due_at, amount, import, line, hash, merchant, payer, permission_id, currency) FROM stdin;
2024-01-02 08:00:00+00	2024-01-31 15:59:59+00	6440	8	2	\\x4d19c9a7210b9111d2b2ee8d0c579a470c751683be0d719a115a3dba32c04168	7	1	permission-1	GBP
2024-01-02 08:00:00+00	2024-02-01 09:00:00+00	700	8	4	\\xa93814100c3a492c6d132d2051e8aaf0deca26801588e3d1ba65f7e1ff51b7b9	7	1	permission-1	GBP
2024-01-02 08:00:00+00	2024-01-31 16:00:00+00	1205	8	3	\\xe1a2ed3563bd71f97e70abf54e4a6f426d65e624a7f23e9d8e1ef4fba1057d0e	7	2	permission-2	GBP
\.
COPY public.file_chunks (import_id, "position", data) FROM stdin;
01a2bffb-fe5d-7449-b18d-17e9d6eaa534	0	\\x27020000f5337265666572656e63652c656d61696c2c6c6976655f6f6e2c64697362757273656d656e745f6672657175656e63792c6d696e696d756d5f6d6f6e74686c795f6665651400c06665655f6d6f64652c6375725300f009792c6e616d652c6962616e0a616c6465722c496e666f40410b00f1182e4558414d504c452c323032342d30312d30312c4441494c592c302c7265636f72642c4555522c2c00f61620262053c3b86e2c444538393337303430303434303533323031333030300a62697263682c4900f106332c5745454b4c592c31352e30302c6465647563744e0011422a000f47000457636564617247000490002033304600079400114329000f4600045f646562746f470001094300124426000f4400044770696e6589001435d00009430010502500770a43616665cc812d0004b600092c000f3a010548676f72736a000d3d00a04742502c476f7273652c
01a2bffb-ffd1-70e9-8ee9-a117027b9171	0	\\xe1020000fa4469642c6d65726368616e745f7265666572656e63652c616d6f756e742c637265617465645f61740a412d312c616c6465722c32302e31392c323032342d30312d31300a412d322c616c6465722c3135302e30301c0013333700633330302e30311c0083322d31320a412d341c005336342e39301b0030332d32530013391b002734315300a4352d30360a303030313256005334392e39393a00015500b0422d312c62697263682c31710004560083312d30380a422d321c001738550083322d30390a422d331b001637350083332d31310a422d341a002832355200f702352d30320a432d312c63656461722c32398a0083312d32300a432d321c00263535540012321b0013331b002834305400f802332d32310a442d312c646562746f722c321d0084312d31350a442d321d001933c400011c0014331c000baa00f90231350a502d312c70696e652c3132302e31170132502d321b0000c30013354d011031160132502d331a001734c20010351a00b7472d312c676f7273652c371b00f700322d30310a482d312c68656c642c36a100012902f602636166c3a92d312c43616665cc812c31321701c5312d32320a746865cc812d3220001633200010352000155884025561206c6f74aa00e531300a582d322c6e6f626f64792c9000602d30312d3130
01a2bffc-0016-7202-b1d6-8b90ad7c2d43	0	\\x81000000f2566d65726368616e745f7265666572656e63653b616d6f756e743b637265617465645f61740a616c6465723b31302c35303b31312f30312f323032340a616c6465723b31302c35303b31312f30312f323032340a43616665cc813b31312c37353b30332f30321800f00763656461723b31382c32353b30382f30352f32303234
01a2bffc-0058-7162-a26c-a5ddc939c9e0	0	\\x3b000000f02c6d65726368616e745f7265666572656e63652c616d6f756e742c637265617465645f61740a616c6465722c31302e35302c323032342d30312d3131
01a2bffc-0146-7174-a050-2416ff9bcdf2	0	\\x6e000000f45169642c6f726465725f69642c616d6f756e742c637265617465645f61740a522d312c442d312c3230302e30302c323032342d30312d32350a522d322c412d322c35302e30302c323032342d30322d31310a522d65cc812c746865cc812d322c311e00602d30352d3235
01a2bffc-01c7-721a-80c6-254fe7f6dc68	0	\\x43000000f03469642c6d65726368616e745f7265666572656e63652c616d6f756e742c637265617465645f61740a562d312c616c6465722c3939392e30302c323032342d30312d3130
01a2bffc-0281-7198-9f56-3629e1334cd0	0	\\x42000000f03369642c6d65726368616e745f7265666572656e63652c616d6f756e742c637265617465645f61740a542d312c616c6465722c37372e30302c30362f30332f32303234
01a2bffc-02fc-730a-b15d-0cfb64fd7029	0	\\x9c020000f50752656365697665645554432c4d65726368616e7449640b00454e616d650d00e25075624b65792c506179657249640800031400f00644656269745065726d697373696f6e49642c4475655400f24444756545706f632c43757272656e63792c416d6f756e742c5348413235360a323032342d30312d30325430383a30303a30305a2c372c486172626f75722057617465722c77617465722d6b65792c312c7061790c00452d312c707000342d312c4a00f45433315431353a35393a35395a2c313730363731363739392c4742502c36342e34302c346431396339613732313062393131316432623265653864306335373961343730633735313638336265306437313961313135613364626133326330343136380a6b000fb500141732b5001832b5001932b5001436ff0003b50031383030b500ff3731322e30352c653161326564333536336264373166393765373061626635346534613666343236643635653632346137663233653964386531656634666261313035376430656a013e79322d3031543039b50033373830b500f036372e30302c61393338313431303063336134393263366431333264323035316538616166306465636132363830313538386533643162613635663765316666353162376239
01a2bffc-03c1-70bf-8cf6-f25626c7c2f1	0	\\x2a000000f00f7265666572656e63652c656d61696c0a68656c642c6163636f756e7473400e00802e6578616d706c65
01a2bffc-0a2f-73f2-8df8-1440f08eabe5	0	\\x42000000f03369642c6d65726368616e745f7265666572656e63652c616d6f756e742c637265617465645f61740a572d312c616c6465722c38382e30302c30342f30362f32303234
\.
COPY public.imports (id, sequence, kind, options, confirms, bytes, actor, actor_role, actor_key_id, traceparent, status, attempts, progress, rows, accepted, duplicates, rejected, warnings, header, error_code, error, created_at, finished_at, voided_at) FROM stdin;
01a2bffc-01c7-721a-80c6-254fe7f6dc68	6	orders	{"kind": "orders", "append": null, "update": null, "decimal": null, "dry_run": null, "currency": null, "encoding": null, "filename": null, "date_order": null}	\N	67	admin	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	00-c1c9adee2241f3e9d1338b18b04026c0-30aa85d42d6c9e27-00	completed	1	100	1	1	0	0	0	id,merchant_reference,amount,created_at	\N	\N	2026-12-29 04:08:13.513711+00	2026-12-29 04:08:13.526571+00	2026-12-29 04:08:13.640006+00
01a2bffb-fe5d-7449-b18d-17e9d6eaa534	1	merchants	{"kind": "merchants", "append": null, "update": null, "decimal": null, "dry_run": null, "currency": null, "encoding": null, "filename": null, "date_order": null}	\N	551	admin	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	00-817bc27d5a1a5e46d478028d14ebe1b0-8b11c6a42fd8cef8-00	completed	1	100	7	7	0	0	1	reference,email,live_on,disbursement_frequency,minimum_monthly_fee,minimum_fee_mode,currency,name,iban	\N	\N	2026-12-29 04:08:12.639711+00	2026-12-29 04:08:12.669647+00	\N
01a2bffb-ffd1-70e9-8ee9-a117027b9171	2	orders	{"kind": "orders", "append": null, "update": null, "decimal": null, "dry_run": null, "currency": null, "encoding": null, "filename": "spring.csv", "date_order": null}	\N	737	finance	operator	003f4029-7e50-46f5-b99b-bcb66226da01	00-553fdbee8e61bb47606788c45de3f90a-0628b7bfb3e8cd22-00	completed	1	100	25	23	0	2	0	id,merchant_reference,amount,created_at	\N	\N	2026-12-29 04:08:13.01084+00	2026-12-29 04:08:13.025302+00	\N
01a2bffc-0016-7202-b1d6-8b90ad7c2d43	3	orders	{"kind": "orders", "append": null, "update": null, "decimal": "comma", "dry_run": null, "currency": null, "encoding": null, "filename": null, "date_order": "dmy"}	\N	129	admin	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	00-3c053f44882bcf1c6d87d5168fa1a25f-9053e66e4ae8008f-00	completed	1	100	4	4	0	0	0	merchant_reference,amount,created_at	\N	\N	2026-12-29 04:08:13.080468+00	2026-12-29 04:08:13.09339+00	\N
01a2bffc-0281-7198-9f56-3629e1334cd0	7	orders	{"kind": "orders", "append": null, "update": null, "decimal": null, "dry_run": true, "currency": null, "encoding": null, "filename": null, "date_order": "mdy"}	\N	66	admin	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	00-5cbe53be9a4999a6264f5f3115a596b0-82c7c2014547c95e-00	completed	1	100	1	1	0	0	0	id,merchant_reference,amount,created_at	\N	\N	2026-12-29 04:08:13.698727+00	2026-12-29 04:08:13.706818+00	\N
01a2bffc-0058-7162-a26c-a5ddc939c9e0	4	orders	{"kind": "orders", "append": true, "update": null, "decimal": null, "dry_run": null, "currency": null, "encoding": null, "filename": null, "date_order": null}	\N	59	admin	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	00-aeb300c96638805a033e62692bc13b3e-76a4bb2d05b9ba76-00	completed	1	100	1	1	0	0	0	merchant_reference,amount,created_at	\N	\N	2026-12-29 04:08:13.145657+00	2026-12-29 04:08:13.156499+00	\N
01a2bffc-0146-7174-a050-2416ff9bcdf2	5	refunds	{"kind": "refunds", "append": null, "update": null, "decimal": null, "dry_run": null, "currency": null, "encoding": null, "filename": null, "date_order": null}	\N	110	admin	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	00-1542b8cd801a75e38d0b0a4ffbe7510d-8ab08ea84af13f40-00	completed	1	100	3	3	0	0	0	id,order_id,amount,created_at	\N	\N	2026-12-29 04:08:13.384057+00	2026-12-29 04:08:13.395979+00	\N
01a2bffc-02fc-730a-b15d-0cfb64fd7029	8	collections	{"kind": "collections", "append": null, "update": null, "decimal": null, "dry_run": null, "currency": null, "encoding": null, "filename": null, "date_order": null}	\N	668	admin	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	00-03d1170fdba9c7fb633c51caf68a3fa1-fa434f232463baae-00	completed	1	100	3	3	0	0	0	ReceivedUTC,MerchantId,MerchantName,MerchantPubKey,PayerId,PayerPubKey,DebitPermissionId,DueUTC,DueEpoc,Currency,Amount,SHA256	\N	\N	2026-12-29 04:08:13.82162+00	2026-12-29 04:08:13.83029+00	\N
01a2bffc-03c1-70bf-8cf6-f25626c7c2f1	9	merchants	{"kind": "merchants", "append": null, "update": true, "decimal": null, "dry_run": null, "currency": null, "encoding": null, "filename": null, "date_order": null}	\N	42	admin	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	00-b2b7f42cb35ee70d9b12a3890d6b75a9-d43ec4e16746a063-00	completed	1	100	1	1	0	0	0	reference,email	\N	\N	2026-12-29 04:08:14.01854+00	2026-12-29 04:08:14.029884+00	\N
01a2bffc-0a2f-73f2-8df8-1440f08eabe5	10	orders	{"kind": "orders", "append": null, "update": null, "decimal": null, "dry_run": null, "currency": null, "encoding": null, "filename": null, "date_order": "dmy"}	\N	66	admin	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	00-4c9a81fbb06ed2304fad285ce801e182-44ff422e69b95c7a-00	running	0	0	0	0	0	0	0		\N	\N	2026-12-29 04:08:15.664775+00	\N	\N
\.
COPY public.merchants (identity, id, name, public_key) FROM stdin;
7	7	Harbour Water	water-key
\.
COPY public.payers (identity, id, public_key) FROM stdin;
1	1	payer-key-1
2	2	payer-key-2
\.
COPY public.pending_events (id, body, traceparent, created_at, attempts, due_at) FROM stdin;
\.
COPY public.problems (import, rejected, line, ordinal, code, detail, row_text, row_csv) FROM stdin;
1	f	2	1	email_cleaned	email "Info@Alder.EXAMPLE" became "Info@alder.example": its domain was put in lower case	alder,Info@Alder.EXAMPLE,2024-01-01,DAILY,0,record,EUR,Alder & Søn,DE89370400440532013000	\N
2	t	25	1	invalid_amount	amount "a lot" is not a decimal number such as 12.50	X-1,alder,a lot,2024-01-10	\N
2	t	26	2	unknown_merchant	there is no merchant "nobody"	X-2,nobody,5.00,2024-01-10	\N
\.
SELECT pg_catalog.setval('public.audit_log_sequence_seq', 1, true);
SELECT pg_catalog.setval('public.imports_sequence_seq', 10, true);
ALTER TABLE ONLY public._platform_migrations
    ADD CONSTRAINT _platform_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY public.collection_totals
    ADD CONSTRAINT collection_totals_pkey PRIMARY KEY (quarter, merchant, currency);
ALTER TABLE ONLY public.collections
    ADD CONSTRAINT collections_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.file_chunks
    ADD CONSTRAINT file_chunks_pkey PRIMARY KEY (import_id, "position");
ALTER TABLE ONLY public.imports
    ADD CONSTRAINT imports_confirms_key UNIQUE (confirms);
ALTER TABLE ONLY public.imports
    ADD CONSTRAINT imports_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.imports
    ADD CONSTRAINT imports_sequence_key UNIQUE (sequence);
ALTER TABLE ONLY public.merchants
    ADD CONSTRAINT merchants_pkey PRIMARY KEY (identity);
ALTER TABLE ONLY public.payers
    ADD CONSTRAINT payers_pkey PRIMARY KEY (identity);
ALTER TABLE ONLY public.pending_events
    ADD CONSTRAINT pending_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.problems
    ADD CONSTRAINT problems_pkey PRIMARY KEY (import, rejected, line, ordinal);
CREATE INDEX imports_running ON public.imports USING btree (sequence) WHERE (status = 'running'::text);
CREATE INDEX pending_events_due_at_idx ON public.pending_events USING btree (due_at);
ALTER TABLE ONLY public.file_chunks
    ADD CONSTRAINT file_chunks_import_id_fkey FOREIGN KEY (import_id) REFERENCES public.imports(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.imports
    ADD CONSTRAINT imports_confirms_fkey FOREIGN KEY (confirms) REFERENCES public.imports(id);
