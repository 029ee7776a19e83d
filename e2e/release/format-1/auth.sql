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
CREATE TABLE public.api_keys (
    id uuid NOT NULL,
    sequence bigint NOT NULL,
    hash bytea NOT NULL,
    role text NOT NULL,
    subject text NOT NULL,
    origin text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    revoked_at timestamp with time zone,
    retired_at timestamp with time zone,
    CONSTRAINT api_keys_check CHECK (((retired_at IS NULL) OR (origin = 'setting'::text))),
    CONSTRAINT api_keys_hash_check CHECK ((length(hash) = 32)),
    CONSTRAINT api_keys_origin_check CHECK ((origin = ANY (ARRAY['api'::text, 'setting'::text, 'demo'::text]))),
    CONSTRAINT api_keys_role_check CHECK ((role = ANY (ARRAY['admin'::text, 'operator'::text, 'user'::text, 'merchant'::text]))),
    CONSTRAINT api_keys_subject_check CHECK ((subject <> ''::text))
);
ALTER TABLE public.api_keys ALTER COLUMN sequence ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.api_keys_sequence_seq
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
CREATE TABLE public.pending_events (
    id uuid NOT NULL,
    body text NOT NULL,
    traceparent text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.signing_keys (
    id uuid NOT NULL,
    salt bytea NOT NULL,
    public_key bytea NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    retired_at timestamp with time zone,
    tokens_expire_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    CONSTRAINT signing_keys_public_key_check CHECK ((length(public_key) = 32)),
    CONSTRAINT signing_keys_salt_check CHECK ((length(salt) = 32))
);
COPY public._platform_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	audit and events	2026-12-27 07:42:20.430912+00	t	\\x10d7a3ff2550243ea2236fd0fc9d0530d092a088afb211e765c8c7ed4c9f75ccc10a156fa9e9227a0466e80b7875582f	65749358
\.
COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	keys	2026-12-27 07:42:20.524811+00	t	\\xe1b64cb3d6d95407d116fbd2be814cc4b558cdfda273bc3a29cf0e919cfd1c185127fb7240a01c440583dae5daf7829a	91811792
\.
COPY public.api_keys (id, sequence, hash, role, subject, origin, created_at, revoked_at, retired_at) FROM stdin;
103ec623-645e-4414-8c43-fc99ac6a9fcd	1	\\xcdc607a48f61cdc3b309d8cf940d6f7475c42aa902f17c5757440381755e0e2a	admin	admin	setting	2026-12-27 07:42:20.655237+00	\N	\N
57854ac5-19f8-4edf-b59d-735cac0c596c	2	\\x4d1a1a86196d1f3990ca799d78d9535321248ca6337188dfe2c6627eab98dcfa	operator	finance	api	2026-12-27 07:42:24.629291+00	\N	\N
64f81e6b-81e4-410a-96ed-42a0e9a5adf9	3	\\x8772eab9d05b75dd6ec8d4bb771cc3e30185ac50f8a711aab795f5e8a0e47214	user	ana	api	2026-12-27 07:42:24.7977+00	\N	\N
c3905a7a-2e6e-4100-95ad-4703c4b12931	4	\\xd716f2d74755c6cee8210d0165548d57ff393ef15ece8a0b5b19d749208039ae	merchant	alder	api	2026-12-27 07:42:24.899505+00	\N	\N
627f57e1-6778-42f3-9ec0-31b48b865ec9	5	\\x732e63809e7bbd6e632a61bf0fed008b8f631e08b0bd198544ad65eb7a606741	admin	leaver	api	2026-12-27 07:42:25.04306+00	2026-12-27 07:42:25.222596+00	\N
\.
COPY public.audit_log (sequence, at, actor, actor_key_id, action, subject, detail, trace_id) FROM stdin;
1	2026-12-27 07:42:20.657667+00	auth-svc		api_key.created	103ec623-645e-4414-8c43-fc99ac6a9fcd	role admin, subject admin	
2	2026-12-27 07:42:20.701521+00	auth-svc		signing_key.created	630e0724-1412-4889-8474-60b3bf9f38b0	the first signing key	
3	2026-12-27 07:42:24.629634+00	admin	103ec623-645e-4414-8c43-fc99ac6a9fcd	api_key.created	57854ac5-19f8-4edf-b59d-735cac0c596c	role operator, subject finance	9b237a9bc657ba39b04f083226851a2e
4	2026-12-27 07:42:24.79835+00	admin	103ec623-645e-4414-8c43-fc99ac6a9fcd	api_key.created	64f81e6b-81e4-410a-96ed-42a0e9a5adf9	role user, subject ana	504c719811d49b95897212b0cbc19390
5	2026-12-27 07:42:24.89983+00	admin	103ec623-645e-4414-8c43-fc99ac6a9fcd	api_key.created	c3905a7a-2e6e-4100-95ad-4703c4b12931	role merchant, subject alder	4ec7961b2a2a5e93911ac0087c7ba8fb
6	2026-12-27 07:42:25.04339+00	admin	103ec623-645e-4414-8c43-fc99ac6a9fcd	api_key.created	627f57e1-6778-42f3-9ec0-31b48b865ec9	role admin, subject leaver	408ae7d6b72416d4dcab61fc1fc1bed5
7	2026-12-27 07:42:25.222916+00	admin	103ec623-645e-4414-8c43-fc99ac6a9fcd	api_key.revoked	627f57e1-6778-42f3-9ec0-31b48b865ec9	role admin, subject leaver	b298d4d71b1027e87bdeab302d1d46bb
8	2026-12-27 07:42:25.307088+00	admin	103ec623-645e-4414-8c43-fc99ac6a9fcd	signing_key.rotated	4f660b6a-0dd5-49a7-b54b-a4dbda62c16c	on request	c64caaaa16093b303b1ea2b01b22db83
\.
COPY public.pending_events (id, body, traceparent, created_at, attempts, due_at) FROM stdin;
\.
COPY public.signing_keys (id, salt, public_key, created_at, retired_at, tokens_expire_at) FROM stdin;
630e0724-1412-4889-8474-60b3bf9f38b0	\\xebd875883752d4b5ddbeefa7adb986d8bbc361a8a382fb4cdc9d10892a18f05f	\\xd8f9cf1b2b7270bedc128e385bfbcb17d9c961cda281f0a3764b23c8b50a6aff	2026-12-27 07:42:20.700959+00	2026-12-27 07:42:25.306445+00	1970-01-01 00:00:00+00
4f660b6a-0dd5-49a7-b54b-a4dbda62c16c	\\xde4c332f8f832f30f75bf11ee5dffddc841880051c33206ac05cd9ff81cd4b20	\\x80f6d5e26238a8d593598807c5afdf2b5da22bfadcadfa25f547de5b443dbb89	2026-12-27 07:42:25.306766+00	\N	1970-01-01 00:00:00+00
\.
SELECT pg_catalog.setval('public.api_keys_sequence_seq', 5, true);
SELECT pg_catalog.setval('public.audit_log_sequence_seq', 8, true);
ALTER TABLE ONLY public._platform_migrations
    ADD CONSTRAINT _platform_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_sequence_key UNIQUE (sequence);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY public.pending_events
    ADD CONSTRAINT pending_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.signing_keys
    ADD CONSTRAINT signing_keys_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX one_current_signing_key ON public.signing_keys USING btree ((true)) WHERE (retired_at IS NULL);
CREATE INDEX pending_events_due_at_idx ON public.pending_events USING btree (due_at);
