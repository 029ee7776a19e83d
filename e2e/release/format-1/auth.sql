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
1	audit and events	2026-12-29 04:08:09.236045+00	t	\\x10d7a3ff2550243ea2236fd0fc9d0530d092a088afb211e765c8c7ed4c9f75ccc10a156fa9e9227a0466e80b7875582f	27531407
\.
COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	keys	2026-12-29 04:08:09.286972+00	t	\\xe1b64cb3d6d95407d116fbd2be814cc4b558cdfda273bc3a29cf0e919cfd1c185127fb7240a01c440583dae5daf7829a	46442382
\.
COPY public.api_keys (id, sequence, hash, role, subject, origin, created_at, revoked_at, retired_at) FROM stdin;
f687b80d-ad8d-4c40-a43b-b23402779e90	1	\\xcdc607a48f61cdc3b309d8cf940d6f7475c42aa902f17c5757440381755e0e2a	admin	admin	setting	2026-12-29 04:08:09.364687+00	\N	\N
003f4029-7e50-46f5-b99b-bcb66226da01	2	\\x22a5957ba6146e5ed33efc683810727330998840a1bbf008450a0dd0d3ed74c9	operator	finance	api	2026-12-29 04:08:11.113022+00	\N	\N
11251093-b423-42db-821a-95086c31312a	3	\\x8378fcf2dde1e69f9ef7a1380ba152d2d75f0c976013b0f90bf12e09b42141fc	user	ana	api	2026-12-29 04:08:11.203822+00	\N	\N
1cf3ed13-e0da-43d2-a07e-0c04c081ed35	4	\\x3c5ad969876c7c6c03b40dadd249a24edb9beef94de575ead52f37fd3f5e94a5	merchant	alder	api	2026-12-29 04:08:11.292297+00	\N	\N
c50a1a7c-6cb3-4293-a12a-5c748a093a5b	5	\\x1cfef1940f59e81fe9c5ef6575457585cdb463e4649f5b990ee9f32d7a37bef6	admin	leaver	api	2026-12-29 04:08:11.376308+00	2026-12-29 04:08:11.500004+00	\N
\.
COPY public.audit_log (sequence, at, actor, actor_key_id, action, subject, detail, trace_id) FROM stdin;
1	2026-12-29 04:08:09.373913+00	auth-svc		api_key.created	f687b80d-ad8d-4c40-a43b-b23402779e90	role admin, subject admin	
2	2026-12-29 04:08:09.41235+00	auth-svc		signing_key.created	57a3475b-1260-422c-b1a2-ed5f205365e2	the first signing key	
3	2026-12-29 04:08:11.113398+00	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	api_key.created	003f4029-7e50-46f5-b99b-bcb66226da01	role operator, subject finance	8e367be42cfd48228771aea1e9f3d142
4	2026-12-29 04:08:11.204523+00	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	api_key.created	11251093-b423-42db-821a-95086c31312a	role user, subject ana	3f71aaa5cd0a22fd88119aa5ed0d7dca
5	2026-12-29 04:08:11.292643+00	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	api_key.created	1cf3ed13-e0da-43d2-a07e-0c04c081ed35	role merchant, subject alder	c602fe2cf98e22328227ff1c637b109d
6	2026-12-29 04:08:11.376666+00	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	api_key.created	c50a1a7c-6cb3-4293-a12a-5c748a093a5b	role admin, subject leaver	65c87088f9fcc1607020a2c1d654c962
7	2026-12-29 04:08:11.500362+00	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	api_key.revoked	c50a1a7c-6cb3-4293-a12a-5c748a093a5b	role admin, subject leaver	fc13f93572b450816630df9a6a818730
8	2026-12-29 04:08:11.556683+00	admin	f687b80d-ad8d-4c40-a43b-b23402779e90	signing_key.rotated	c1641d58-df87-4ea9-938d-09fb0a6af72a	on request	b2dc897cb26ad8d29f233d39421acae2
\.
COPY public.pending_events (id, body, traceparent, created_at, attempts, due_at) FROM stdin;
\.
COPY public.signing_keys (id, salt, public_key, created_at, retired_at, tokens_expire_at) FROM stdin;
57a3475b-1260-422c-b1a2-ed5f205365e2	\\x38dc33082a2c75cc5b74da95f29ab848172399fe67ce35513ddef393d20f36cf	\\xeaa8ec267d08c0be0ca66bcc317c10d209d73d1c04d83c76534bc732d220fb6c	2026-12-29 04:08:09.411905+00	2026-12-29 04:08:11.556098+00	1970-01-01 00:00:00+00
c1641d58-df87-4ea9-938d-09fb0a6af72a	\\xd1774a8b4852ecfe0406c528b5eeabd5de0180a173c09d89971db4bb849c9e88	\\x84672cb76a48d6f39f5fa2655b5b1d247e866cd82fa8de9ce28215b54eb789a5	2026-12-29 04:08:11.556432+00	\N	1970-01-01 00:00:00+00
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
