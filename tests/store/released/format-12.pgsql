SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.hilbot_audit (
    seq bigint NOT NULL,
    at text NOT NULL,
    type text NOT NULL,
    kind text NOT NULL,
    run_id text NOT NULL,
    person_id text,
    body text NOT NULL,
    salt text NOT NULL,
    digest text NOT NULL,
    previous text NOT NULL,
    hash text NOT NULL,
    thread_ts text,
    message_ts text,
    permalink text
);
CREATE TABLE public.hilbot_contents (
    request_id text NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.hilbot_erased_names (
    hash text NOT NULL,
    pruned boolean NOT NULL
);
CREATE TABLE public.hilbot_facts (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.hilbot_files (
    run_id text NOT NULL,
    owner text NOT NULL,
    sha256 text NOT NULL,
    stored_at double precision NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.hilbot_grants (
    id text NOT NULL,
    request_id text NOT NULL,
    owner text NOT NULL,
    run_id text NOT NULL,
    due_at double precision,
    state text NOT NULL
);
CREATE TABLE public.hilbot_inbox (
    source text NOT NULL,
    id text NOT NULL,
    request_id text
);
CREATE TABLE public.hilbot_leases (
    id text NOT NULL,
    expires_at double precision NOT NULL
);
CREATE TABLE public.hilbot_notes (
    seq bigint NOT NULL,
    owner text NOT NULL,
    run_id text NOT NULL,
    text text NOT NULL,
    given_to text
);
CREATE TABLE public.hilbot_outbox (
    id bigint NOT NULL,
    thread_id text NOT NULL,
    kind text NOT NULL,
    request_id text,
    payload text NOT NULL,
    bucket text NOT NULL,
    rank double precision NOT NULL,
    tag text,
    tried_at double precision,
    queued_at double precision,
    channel text DEFAULT '-'::text NOT NULL,
    asker text DEFAULT '-'::text NOT NULL,
    lane integer DEFAULT 0 NOT NULL
);
CREATE SEQUENCE public.hilbot_outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.hilbot_outbox_id_seq OWNED BY public.hilbot_outbox.id;
CREATE TABLE public.hilbot_paces (
    bucket text NOT NULL,
    next_at double precision NOT NULL
);
CREATE TABLE public.hilbot_posts (
    tag text NOT NULL,
    thread_id text NOT NULL,
    ts text NOT NULL
);
CREATE TABLE public.hilbot_rejections (
    call text NOT NULL,
    request_id text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.hilbot_requests (
    id text NOT NULL,
    owner text NOT NULL,
    run_id text NOT NULL,
    key text,
    thread_id text NOT NULL,
    number integer NOT NULL,
    closed double precision,
    due_at double precision,
    lease text,
    change bigint NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.hilbot_runs (
    owner text NOT NULL,
    id text NOT NULL,
    channel text NOT NULL,
    thread_id text NOT NULL,
    title text,
    requester text,
    started_at double precision
);
CREATE TABLE public.hilbot_stops (
    owner text NOT NULL,
    run_id text NOT NULL,
    seq bigint NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.hilbot_tallies (
    id text NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.hilbot_threads (
    id text NOT NULL,
    channel text NOT NULL,
    ts text,
    cards integer NOT NULL,
    cursor text,
    gap double precision,
    active_at double precision NOT NULL,
    claim text,
    busy_until double precision NOT NULL,
    failures integer NOT NULL,
    broken boolean NOT NULL,
    read_failed_at double precision,
    last_gap text
);
CREATE TABLE public.hilbot_tokens (
    id text NOT NULL,
    owner text NOT NULL,
    hash text NOT NULL,
    channels text NOT NULL,
    created_at double precision NOT NULL,
    revoked_at double precision
);
CREATE TABLE public.hilbot_turns (
    name text NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.hilbot_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.hilbot_webhook_outbox (
    webhook text NOT NULL,
    seq bigint NOT NULL,
    payload text,
    queued_at double precision NOT NULL,
    next_at double precision NOT NULL,
    failures integer NOT NULL
);
CREATE TABLE public.hilbot_webhooks (
    id text NOT NULL,
    cursor bigint NOT NULL,
    claim text,
    busy_until double precision NOT NULL,
    last_error text,
    dropped integer NOT NULL
);
ALTER TABLE ONLY public.hilbot_outbox ALTER COLUMN id SET DEFAULT nextval('public.hilbot_outbox_id_seq'::regclass);
INSERT INTO public.hilbot_audit VALUES (1, '2027-01-02T11:57:04.045614+00:00', 'HIL_REQUEST', 'opened', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.045614+00:00","card":1,"channel":"C0APPROVALS","data":{"deadline":null,"key":"region","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"302d83a2bd0f4a6a99ceaa6fe5e8c540","requester":"UCAROL","revision":1,"run_id":"job","seq":1,"shown":{"choices":["eu","us"],"default":null,"kind":"question","prompt":"Region?","yes_no":false},"type":"HIL_REQUEST","version":1,"via":null}', '5f4bbae80daf9ed06a4d6636b35be5c4', '32a105bc4d4861525c2ba2a9383c20c291a35db6d00f379c7b02130ee86836f0', '0000000000000000000000000000000000000000000000000000000000000000', '87478e30a252f0a90a200486150681a208e9445cfcee762537d8368c33de2669', NULL, NULL, 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024074416');
INSERT INTO public.hilbot_audit VALUES (2, '2027-01-02T11:57:04.099205+00:00', 'HIL_DECISION', 'input', 'job', 'UALICE', '{"asker":"local","at":"2027-01-02T11:57:04.099205+00:00","card":1,"channel":"C0APPROVALS","data":{"final":true,"full_name":"Alice Adams","quorum":1,"value":"us","votes":1},"kind":"input","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"302d83a2bd0f4a6a99ceaa6fe5e8c540","requester":"UCAROL","revision":1,"run_id":"job","seq":2,"shown":{"choices":["eu","us"],"default":null,"kind":"question","prompt":"Region?","yes_no":false},"type":"HIL_DECISION","version":1,"via":"button"}', 'b847a2ecdd38ec402e08bc45ec6d6eaa', '21ec79fb60aa97d6e4dfe757caa1912e5fb914c70228607a9dbcdae751dacb49', '87478e30a252f0a90a200486150681a208e9445cfcee762537d8368c33de2669', 'b227887d8f718f72f29b8bfd234b7469213b0d900fe26679c6f744221156b6c1', '1798891024.074416', '1798891024.183952', 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024183952?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (3, '2027-01-02T11:57:04.170620+00:00', 'HIL_REQUEST', 'opened', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.170620+00:00","card":2,"channel":"C0APPROVALS","data":{"deadline":null,"key":"purge","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"d3b6a43eb3bd4b78849aa03d0e2f940c","requester":"UCAROL","revision":1,"run_id":"job","seq":3,"shown":{"action":"purge","arguments":{"days":30},"described":[],"editable":true,"formats":{},"kind":"approval","locked":[],"masked":[],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_REQUEST","version":1,"via":null}', 'c3db70fa6a7c809d6c7a3c0e902b4044', 'eb7c42bbb86cbe04ab1c95ff0273f06fcaba2fb858239d1bfb71bfe7b9242aa2', 'b227887d8f718f72f29b8bfd234b7469213b0d900fe26679c6f744221156b6c1', 'd38614a599f71534a07bf5034a31f0e207d24eceb9987076b8dee8eaf6c745c1', NULL, NULL, 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024209761?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (5, '2027-01-02T11:57:04.243709+00:00', 'HIL_EXECUTION', 'claimed', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.243709+00:00","card":2,"channel":"C0APPROVALS","data":{"detail":""},"kind":"claimed","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"d3b6a43eb3bd4b78849aa03d0e2f940c","requester":"UCAROL","revision":2,"run_id":"job","seq":5,"shown":null,"type":"HIL_EXECUTION","version":1,"via":null}', '9e72b69b5a759d9476f7ff86d570ce1f', '7da42a4758d7f3b6e7c0c6955ab9304b2aee40bd5e2d329c83e22871da6a5181', '8fb6de47506f4c8f2002173f816f5e105d5afd52f9dd1d0137ecc79152b7c4e1', '9b6b84023f5a7f5a93e5ccae7d8f42fbeb7f8c864e25637674a81e1ed996ab90', NULL, NULL, NULL);
INSERT INTO public.hilbot_audit VALUES (7, '2027-01-02T11:57:04.270709+00:00', 'HIL_REQUEST', 'opened', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.270709+00:00","card":3,"channel":"C0APPROVALS","data":{"deadline":null,"key":"trip","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"5d98bfe56f1543b797843f5d7c405c5b","requester":"UCAROL","revision":1,"run_id":"job","seq":7,"shown":{"correction":null,"fields":[{"hint":null,"initial":null,"label":"City","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"city","options":[],"required":true,"secret":false,"type":"text"},{"hint":null,"initial":2,"label":"Nights","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"nights","options":[],"required":false,"secret":false,"type":"integer"}],"kind":"form","prompt":"Trip"},"type":"HIL_REQUEST","version":1,"via":null}', '93e04c9c871121c8308945426cb2eef3', 'dbac2d77e444109df2aa49ad845119de8bb628fe4f342ffb6ca63b0001c39794', '5e19fe0a2988fdcee8cb0c4a084e7da445857ce49edbe5fb82607009b852c640', '81c580d801936d28d1ede5f7108ca3a35793fd2952a3cc3f901137e330aecc85', NULL, NULL, 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024322734?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (4, '2027-01-02T11:57:04.235446+00:00', 'HIL_DECISION', 'edit', 'job', 'UALICE', '{"asker":"local","at":"2027-01-02T11:57:04.235446+00:00","card":2,"channel":"C0APPROVALS","data":{"after":{"days":7},"before":{"days":30},"final":true,"full_name":"Alice Adams","quorum":1,"votes":1},"kind":"edit","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"d3b6a43eb3bd4b78849aa03d0e2f940c","requester":"UCAROL","revision":2,"run_id":"job","seq":4,"shown":{"action":"purge","arguments":{"days":7},"described":[],"editable":true,"formats":{},"kind":"approval","locked":[],"masked":[],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_DECISION","version":1,"via":"modal"}', 'e845605027dfed419a4a0714b77d049b', 'a4c2bdf0464757bb9e9627d47ceac382dadc8d82a5dd375a07f0ec6a1db866c5', 'd38614a599f71534a07bf5034a31f0e207d24eceb9987076b8dee8eaf6c745c1', '8fb6de47506f4c8f2002173f816f5e105d5afd52f9dd1d0137ecc79152b7c4e1', '1798891024.074416', '1798891024.283171', 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024283171?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (6, '2027-01-02T11:57:04.255907+00:00', 'HIL_EXECUTION', 'succeeded', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.255907+00:00","card":2,"channel":"C0APPROVALS","data":{"detail":""},"kind":"succeeded","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"d3b6a43eb3bd4b78849aa03d0e2f940c","requester":"UCAROL","revision":2,"run_id":"job","seq":6,"shown":null,"type":"HIL_EXECUTION","version":1,"via":null}', '086f1deb4eef75b29599b01797c4c122', '600f58fb53bb702c076edabe93eedddf586caa8e32a2554e6bf029b3d78c1d6e', '9b6b84023f5a7f5a93e5ccae7d8f42fbeb7f8c864e25637674a81e1ed996ab90', '5e19fe0a2988fdcee8cb0c4a084e7da445857ce49edbe5fb82607009b852c640', '1798891024.074416', '1798891024.283171', 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024283171?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (8, '2027-01-02T11:57:04.337205+00:00', 'HIL_DECISION', 'input', 'job', 'UALICE', '{"asker":"local","at":"2027-01-02T11:57:04.337205+00:00","card":3,"channel":"C0APPROVALS","data":{"final":true,"full_name":"Alice Adams","quorum":1,"value":{"city":"Porto","nights":2},"votes":1},"kind":"input","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"5d98bfe56f1543b797843f5d7c405c5b","requester":"UCAROL","revision":1,"run_id":"job","seq":8,"shown":{"correction":null,"fields":[{"hint":null,"initial":null,"label":"City","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"city","options":[],"required":true,"secret":false,"type":"text"},{"hint":null,"initial":2,"label":"Nights","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"nights","options":[],"required":false,"secret":false,"type":"integer"}],"kind":"form","prompt":"Trip"},"type":"HIL_DECISION","version":1,"via":"modal"}', '89e6f5c280d6ed8a5fcd853639237c73', 'ed278ccdbd838f7126b9de8be2fdda0b5c96f72a9b68978410b3b558a9996564', '81c580d801936d28d1ede5f7108ca3a35793fd2952a3cc3f901137e330aecc85', 'ca688c398ba15ffe8d2e439ab01a07bc698f1052ef958ff917718f1c9eead9c3', '1798891024.074416', '1798891024.369458', 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024369458?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (10, '2027-01-02T11:57:04.400512+00:00', 'HIL_COMMAND', 'accepted', 'job', 'UALICE', '{"asker":"local","at":"2027-01-02T11:57:04.400512+00:00","card":4,"channel":"C0APPROVALS","data":{"acted_at":"2027-01-02T11:57:04.388408+00:00","agent_name":"supervisor","command":"retry writer: again","full_name":"Alice Adams"},"kind":"accepted","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"6769d90aa3a14f3f8fc3b07fe2e0a668","requester":"UCAROL","revision":1,"run_id":"job","seq":10,"shown":null,"type":"HIL_COMMAND","version":1,"via":"reply"}', '0a835f1d3502f43c79d98e57ac58e835', 'd1452f17d7be62b62a4d0450020f12eec6f7dcb5afbed9f557a0b8e1df55ae8a', '28bebff094268142c9dea38c7acb783d02de52a22c66a6721100462e3a8e9d96', '9f8b638df6ee64c940e85b63ab884cd9eb5985d0c63db59c7103c8f41a1a9585', NULL, NULL, NULL);
INSERT INTO public.hilbot_audit VALUES (9, '2027-01-02T11:57:04.360519+00:00', 'HIL_REQUEST', 'opened', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.360519+00:00","card":4,"channel":"C0APPROVALS","data":{"deadline":null,"key":"review","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"6769d90aa3a14f3f8fc3b07fe2e0a668","requester":"UCAROL","revision":1,"run_id":"job","seq":9,"shown":{"agents":["writer"],"default":null,"kind":"supervision","name":"supervisor","output":"First draft","store_keys":null,"tools":{}},"type":"HIL_REQUEST","version":1,"via":null}', 'b396b62ad7b7058c86757ca854dc73da', '24b96413723cbe6b55a0b91762ac409f0cc252da37e0a799556022d96dde64d5', 'ca688c398ba15ffe8d2e439ab01a07bc698f1052ef958ff917718f1c9eead9c3', '28bebff094268142c9dea38c7acb783d02de52a22c66a6721100462e3a8e9d96', NULL, NULL, 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024464694?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (11, '2027-01-02T11:57:04.423308+00:00', 'HIL_DECISION', 'retry', 'job', 'UALICE', '{"asker":"local","at":"2027-01-02T11:57:04.423308+00:00","card":4,"channel":"C0APPROVALS","data":{"agent_name":"supervisor","command":"retry writer: again","result":"Second draft","status":"succeeded","timed_out":false},"kind":"retry","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"6769d90aa3a14f3f8fc3b07fe2e0a668","requester":"UCAROL","revision":1,"run_id":"job","seq":11,"shown":{"agents":["writer"],"default":null,"kind":"supervision","name":"supervisor","output":"First draft","store_keys":null,"tools":{}},"type":"HIL_DECISION","version":1,"via":null}', '472bfbdddb29a6e27affef700fb529f8', 'c275ed0e3091ddd7dc68e11130c6045a7d7eb24eec6a7db53953bfc04d75f458', '9f8b638df6ee64c940e85b63ab884cd9eb5985d0c63db59c7103c8f41a1a9585', 'f0d7af7ce152ac1491c192c9013aaae3ed41ff43c2b2fb568dc2120410eee300', '1798891024.074416', '1798891024.433303', 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024433303?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (12, '2027-01-02T11:57:04.481616+00:00', 'HIL_REQUEST', 'opened', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.481616+00:00","card":5,"channel":"C0APPROVALS","data":{"caller_insists":true,"deadline":null,"key":"deploy","names":{"C0APPROVALS":"#approvals","S0ONCALL":"@oncall","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":["S0ONCALL"],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"b7a85d303fd64a069e02ceab18857059","requester":"UCAROL","revision":1,"run_id":"job","seq":12,"shown":{"action":"deploy","arguments":{"tag":"v1"},"described":[],"editable":false,"formats":{},"kind":"approval","locked":[],"masked":[],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_REQUEST","version":1,"via":null}', 'cec5ec4eb7b5b2dd20ff260be031c67f', '8e56e92e1e92dbc4d663d67c3f4ec277d4ca6c4605a2be6f4831ab38ca5f37a7', 'f0d7af7ce152ac1491c192c9013aaae3ed41ff43c2b2fb568dc2120410eee300', '78f86120d8d6dc4d0b4d40badce032077e7b4935d50dbfd18136eec8f875055c', NULL, NULL, 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024508287?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (13, '2027-01-02T11:57:04.524894+00:00', 'HIL_REQUEST', 'opened', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.524894+00:00","card":6,"channel":"C0APPROVALS","data":{"deadline":null,"key":"name","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"5ad169de873c4806a308be6e802edeee","requester":"UCAROL","revision":1,"run_id":"job","seq":13,"shown":{"choices":[],"default":null,"kind":"question","prompt":"Release name?","yes_no":false},"type":"HIL_REQUEST","version":1,"via":null}', '46463f4d0913e7cd09f159176b62e231', '6757594ace541d1044cc64a1e3ae6188af2d25679ecc8a2fd446aaab01ded84c', '78f86120d8d6dc4d0b4d40badce032077e7b4935d50dbfd18136eec8f875055c', '36dc66274fec12603c5cd4771b737699675a3950b0c3b40b56b01a26139e35e7', NULL, NULL, 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024532703?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (14, '2027-01-02T11:57:04.544764+00:00', 'HIL_REQUEST', 'opened', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.544764+00:00","card":7,"channel":"C0APPROVALS","data":{"deadline":null,"key":"colour","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"2912f54c892b4d5087901eb1d6d034df","requester":"UCAROL","revision":1,"run_id":"job","seq":14,"shown":{"choices":["red","blue"],"default":null,"kind":"question","prompt":"Colour?","yes_no":false},"type":"HIL_REQUEST","version":1,"via":null}', 'a00cc74d8dfbb510ad2d775cac2b6f19', '01a9097adfca6bb15c22fb7756a556d1cb001f2cb99543d2bf060a4479723182', '36dc66274fec12603c5cd4771b737699675a3950b0c3b40b56b01a26139e35e7', '8204b5a1c259228e5c56c2a42aba65b2c9a8a63bd9714111c0e5127b22b89ca9', NULL, NULL, 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024553374?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (15, '2027-01-02T11:57:04.565806+00:00', 'HIL_REQUEST', 'opened', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.565806+00:00","card":8,"channel":"C0APPROVALS","data":{"deadline":null,"key":"holiday","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"7119c2a6fe3d4f01a80de4e88be82678","requester":"UCAROL","revision":1,"run_id":"job","seq":15,"shown":{"correction":null,"fields":[{"hint":null,"initial":null,"label":"City","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"city","options":[],"required":true,"secret":false,"type":"text"},{"hint":null,"initial":2,"label":"Nights","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"nights","options":[],"required":false,"secret":false,"type":"integer"}],"kind":"form","prompt":"Holiday"},"type":"HIL_REQUEST","version":1,"via":null}', '39c77d857f765cb58f1bf972b68ee139', '24cfe00ae1e84f4f2a88557b7c78a8b48a29edf1c070a27875d5b0806de329f3', '8204b5a1c259228e5c56c2a42aba65b2c9a8a63bd9714111c0e5127b22b89ca9', 'dfdad6fc5154f6b9879e5d0e3f721a1308b5a1f6725c0c13965dafc85964621c', NULL, NULL, 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024572864?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (16, '2027-01-02T11:57:04.645247+00:00', 'HIL_REQUEST', 'opened', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.645247+00:00","card":9,"channel":"C0APPROVALS","data":{"caller_insists":true,"deadline":null,"key":"rotate","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"72ed2573813c49b98e5bdcbfe4109b47","requester":"UCAROL","revision":1,"run_id":"job","seq":16,"shown":{"action":"rotate","arguments":{"password":"[masked]","user":"root"},"described":[],"editable":false,"formats":{},"kind":"approval","locked":["password"],"masked":["password"],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_REQUEST","version":1,"via":null}', 'e4328686b609c32be7d30450e3254195', '3b33fa86fd3f285bf9f5017ff5a64d592748ee0da13b20a018b4e3f6e837720a', 'dfdad6fc5154f6b9879e5d0e3f721a1308b5a1f6725c0c13965dafc85964621c', '248c338641f6f18d88e353872898f112488aac7bc5c4a632014e6ca6203afbb6', NULL, NULL, 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024660777?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (17, '2027-01-02T11:57:04.732579+00:00', 'HIL_REQUEST', 'opened', 'job', NULL, '{"asker":"local","at":"2027-01-02T11:57:04.732579+00:00","card":10,"channel":"C0APPROVALS","data":{"deadline":null,"key":"resize","names":{"C0APPROVALS":"#approvals","UCAROL":"Carol Chen"},"warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"c1f5df50d5ac4c10ae39f55e1936a84d","requester":"UCAROL","revision":1,"run_id":"job","seq":17,"shown":{"action":"resize","arguments":{"api_key":"[masked]","size":1},"described":[],"editable":true,"formats":{},"kind":"approval","locked":["api_key"],"masked":["api_key"],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_REQUEST","version":1,"via":null}', '1955bb49df5c6436f9380a81887d35b4', '4a0987e5c89022ac5ac915e0503f11533d7814d40a36a82aab4839a8acfc2b53', '248c338641f6f18d88e353872898f112488aac7bc5c4a632014e6ca6203afbb6', 'db8e2f0c4d0c91e10d02f27029ccb1ea13106f39ede001a6eb7d35ef60989d2c', NULL, NULL, 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024747124?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (18, '2027-01-02T11:57:04.757686+00:00', 'HIL_DECISION', 'approve', 'job', 'UALICE', '{"asker":"local","at":"2027-01-02T11:57:04.757686+00:00","card":9,"channel":"C0APPROVALS","data":{"comment":null,"final":false,"full_name":"Alice Adams","quorum":2,"votes":1},"kind":"approve","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"72ed2573813c49b98e5bdcbfe4109b47","requester":"UCAROL","revision":1,"run_id":"job","seq":18,"shown":{"action":"rotate","arguments":{"password":"[masked]","user":"root"},"described":[],"editable":false,"formats":{},"kind":"approval","locked":["password"],"masked":["password"],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_DECISION","version":1,"via":"button"}', '53c23d74d187aa3658ea13f12bcfff65', '5660081aa6273e0896698b49add630dc7625b5e02b3bd93b95a7b0fbf48832f8', 'db8e2f0c4d0c91e10d02f27029ccb1ea13106f39ede001a6eb7d35ef60989d2c', 'cf5b92fae193c2f813d2821b80e93b6ebfbfdcce5c25d230ed3eeb9bf5b31c4f', '1798891024.074416', '1798891024.795608', 'http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024795608?thread_ts=1798891024.074416&cid=C0APPROVALS');
INSERT INTO public.hilbot_audit VALUES (19, '2027-01-02T11:57:04.866127+00:00', 'HIL_DECISION', 'approve', 'job', 'UALICE', '{"asker":"local","at":"2027-01-02T11:57:04.866127+00:00","card":5,"channel":"C0APPROVALS","data":{"comment":null,"final":false,"full_name":"Alice Adams","quorum":2,"votes":1},"kind":"approve","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":["S0ONCALL"],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"b7a85d303fd64a069e02ceab18857059","requester":"UCAROL","revision":1,"run_id":"job","seq":19,"shown":{"action":"deploy","arguments":{"tag":"v1"},"described":[],"editable":false,"formats":{},"kind":"approval","locked":[],"masked":[],"omitted":[],"reason":null,"revealed":[]},"type":"HIL_DECISION","version":1,"via":"button"}', '6dd2427de9314caa90c024a89203541a', '49183be20cdc29b8512ea07226a1116b321628097c8e7c94c7d9266e11efc743', 'cf5b92fae193c2f813d2821b80e93b6ebfbfdcce5c25d230ed3eeb9bf5b31c4f', 'f8681cb9f4152396de073dbb8fcc1f635c087253b910955444400c261b60739a', NULL, NULL, NULL);
INSERT INTO public.hilbot_facts VALUES ('slack_app', 'http://127.0.0.1:46275/api/ T0SANDBOX UBOT');
INSERT INTO public.hilbot_facts VALUES ('last_gap', '9aaac266777341b38ebf73274e154b1f');
INSERT INTO public.hilbot_facts VALUES ('last_event', '1798891024.880499');
INSERT INTO public.hilbot_inbox VALUES ('C0APPROVALS', '1798891024.388408', '6769d90aa3a14f3f8fc3b07fe2e0a668');
INSERT INTO public.hilbot_inbox VALUES ('agent:local', '7838773fcdcc498aa67e48908057c88d', NULL);
INSERT INTO public.hilbot_leases VALUES ('bot:116aac1eab8e4c6c89e153f88024b936', 1798891034.8881857);
INSERT INTO public.hilbot_outbox VALUES (29, '97800f7c24194e14a7516417d73a0802', 'remark', NULL, '{"text": "Still owed to Slack.", "owner": "local", "run_id": "job"}', 'post:C0APPROVALS', 1798891024.8727725, NULL, NULL, 1798891024.8727725, 'C0APPROVALS', 'local', 0);
INSERT INTO public.hilbot_outbox VALUES (28, '97800f7c24194e14a7516417d73a0802', 'line', 'b7a85d303fd64a069e02ceab18857059', '{"seq": 19}', 'post:C0APPROVALS', 1798891024.8670504, '920e7f3cbd4c4bb88124ba1f75e220d4', 1798891024.9031305, 1798891024.8670504, 'C0APPROVALS', 'local', 0);
INSERT INTO public.hilbot_posts VALUES ('cefaf1c27e0d4dbd8f110f71c6cd2c64', '97800f7c24194e14a7516417d73a0802', '1798891024.074416');
INSERT INTO public.hilbot_posts VALUES ('de926b3b745743a88cf9a43b2b9b1df7', '97800f7c24194e14a7516417d73a0802', '1798891024.183952');
INSERT INTO public.hilbot_posts VALUES ('68247dd24e1b4368ad7ec4243e9e6f83', '97800f7c24194e14a7516417d73a0802', '1798891024.209761');
INSERT INTO public.hilbot_posts VALUES ('a4bdf53e87174efabd5d90f5868c76e0', '97800f7c24194e14a7516417d73a0802', '1798891024.283171');
INSERT INTO public.hilbot_posts VALUES ('d01f6f2baae8416e935dbb5fcbb66860', '97800f7c24194e14a7516417d73a0802', '1798891024.322734');
INSERT INTO public.hilbot_posts VALUES ('10131318626d469ca1bd6ab5ba5b9216', '97800f7c24194e14a7516417d73a0802', '1798891024.369458');
INSERT INTO public.hilbot_posts VALUES ('b6512b8464354e3192d55a5f0db429d5', '97800f7c24194e14a7516417d73a0802', '1798891024.386801');
INSERT INTO public.hilbot_posts VALUES ('14f886f4a7224b8ca2990c5ac4a37084', '97800f7c24194e14a7516417d73a0802', '1798891024.433303');
INSERT INTO public.hilbot_posts VALUES ('9da67ad882284a83a9d19e4b2a22c3f6', '97800f7c24194e14a7516417d73a0802', '1798891024.464694');
INSERT INTO public.hilbot_posts VALUES ('e761b7f5c02049abbd5db7e1297f1d0c', '97800f7c24194e14a7516417d73a0802', '1798891024.508287');
INSERT INTO public.hilbot_posts VALUES ('e1d098c5ca3649a3bf929a7979b64815', '97800f7c24194e14a7516417d73a0802', '1798891024.532703');
INSERT INTO public.hilbot_posts VALUES ('391f0f9d08194a678ad42b2d9db96e5b', '97800f7c24194e14a7516417d73a0802', '1798891024.553374');
INSERT INTO public.hilbot_posts VALUES ('4e542164721140fa852a78148c0463d6', '97800f7c24194e14a7516417d73a0802', '1798891024.572864');
INSERT INTO public.hilbot_posts VALUES ('c6116ee12c574ef9a2c890a747748b99', '97800f7c24194e14a7516417d73a0802', '1798891024.660777');
INSERT INTO public.hilbot_posts VALUES ('6dc10932515845b8b78bfba05d9a488f', '97800f7c24194e14a7516417d73a0802', '1798891024.747124');
INSERT INTO public.hilbot_posts VALUES ('37832728908e4272b152c20bf41ddd71', '97800f7c24194e14a7516417d73a0802', '1798891024.795608');
INSERT INTO public.hilbot_requests VALUES ('302d83a2bd0f4a6a99ceaa6fe5e8c540', 'local', 'job', 'region', '97800f7c24194e14a7516417d73a0802', 1, 1798891024.0986884, NULL, NULL, 2, '{"id":"302d83a2bd0f4a6a99ceaa6fe5e8c540","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"region","fingerprint":"1943e5932d4a12fc85d7e6661a557c2ea273de5562ec834a7ce7e0d7910aa724","leases":["agent:local:e561eaf2018e4527874677631ae75caa"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"97800f7c24194e14a7516417d73a0802","number":1,"content":{"kind":"question","prompt":"Region?","choices":["eu","us"],"default":null,"yes_no":false},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":2,"opened_at":1798891024.0456145,"opened_seq":1,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":"us","note":null}],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":{"outcome":"answered","at":1798891024.0992045,"value":"us","comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false,"source":"person","notes":[],"rule":null,"lapsed":false},"takes_notes":false,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891024.074416","first_shown":1798891024.074416,"revision_shown":1798891024.074416,"closed":1798891024.0986884,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024074416"}');
INSERT INTO public.hilbot_requests VALUES ('d3b6a43eb3bd4b78849aa03d0e2f940c', 'local', 'job', 'purge', '97800f7c24194e14a7516417d73a0802', 2, 1798891024.2343903, NULL, NULL, 6, '{"id":"d3b6a43eb3bd4b78849aa03d0e2f940c","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"purge","fingerprint":"55c67a01aa504398dcf3ba6e8eb227ae159b1b006e12689fee6fe4625d3c0339","leases":["agent:local:e561eaf2018e4527874677631ae75caa"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"97800f7c24194e14a7516417d73a0802","number":2,"content":{"kind":"approval","action":"purge","arguments":{"days":30},"reason":null,"editable":true,"locked":[],"formats":{},"omitted":[],"revealed":[],"masked":[],"described":[],"digest":null,"receiver":null,"objects":{},"argument_schema":{"type":"object","properties":{"days":{"type":"integer"}},"required":[]}},"attachments":[],"accepts_files":false,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":2,"version":4,"opened_at":1798891024.17062,"opened_seq":3,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null,"note":null}],"held":[],"patch":{"days":7},"edited_by":{"id":"UALICE","name":"alice"},"edits":[{"by":{"id":"UALICE","name":"alice"},"patch":{"days":7}}],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":{"outcome":"approved","at":1798891024.2354465,"value":null,"comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false,"source":"person","notes":[],"rule":null,"lapsed":false},"takes_notes":false,"would_ask":[],"use":{"token":"3bc3d363716e4dcf8289bc381108d4e1","status":"succeeded"},"claim_grace":60.0,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891024.209761","first_shown":1798891024.209761,"revision_shown":null,"closed":1798891024.2343903,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024209761?thread_ts=1798891024.074416&cid=C0APPROVALS"}');
INSERT INTO public.hilbot_requests VALUES ('5d98bfe56f1543b797843f5d7c405c5b', 'local', 'job', 'trip', '97800f7c24194e14a7516417d73a0802', 3, 1798891024.3368456, NULL, NULL, 8, '{"id":"5d98bfe56f1543b797843f5d7c405c5b","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"trip","fingerprint":"1c2a69da0851362bc4005742491ce73988820cc97a61ade6c53e06bb0cc8e4eb","leases":["agent:local:e561eaf2018e4527874677631ae75caa"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"97800f7c24194e14a7516417d73a0802","number":3,"content":{"kind":"form","prompt":"Trip","fields":[{"name":"city","label":"City","type":"text","many":false,"required":true,"secret":false,"options":[],"initial":null,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null,"constraints":{}},{"name":"nights","label":"Nights","type":"integer","many":false,"required":false,"secret":false,"options":[],"initial":2,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null,"constraints":{}}],"correction":null},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":2,"opened_at":1798891024.270709,"opened_seq":7,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null,"note":null}],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":{"outcome":"answered","at":1798891024.3372054,"value":{"city":"Porto","nights":2},"comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false,"source":"person","notes":[],"rule":null,"lapsed":false},"takes_notes":false,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891024.322734","first_shown":1798891024.322734,"revision_shown":1798891024.322734,"closed":1798891024.3368456,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024322734?thread_ts=1798891024.074416&cid=C0APPROVALS"}');
INSERT INTO public.hilbot_requests VALUES ('6769d90aa3a14f3f8fc3b07fe2e0a668', 'local', 'job', 'review', '97800f7c24194e14a7516417d73a0802', 4, NULL, NULL, NULL, 13, '{"id":"6769d90aa3a14f3f8fc3b07fe2e0a668","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"review","fingerprint":"2fc503ca0d7a2c60343427744f96c84dec9f6611a420c66395a053d548674988","leases":["agent:local:e561eaf2018e4527874677631ae75caa"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"97800f7c24194e14a7516417d73a0802","number":4,"content":{"kind":"supervision","name":"supervisor","output":"Second draft","agents":["writer"],"tools":{},"store_keys":null,"default":null},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":2,"version":4,"opened_at":1798891024.3605192,"opened_seq":9,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":1798891024.4233077,"escalated":[],"votes":[],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[{"number":1,"kind":"retry","text":"retry writer: again","by":{"id":"UALICE","name":"alice"},"status":"done","token":"d4abc0035d6e4c87af1b8a35af437d7e","result":null,"attachments":[]}],"received":{},"earlier_outputs":["First draft"],"ending":null,"takes_notes":false,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":{"output":"First draft","ts":"1798891024.386801"},"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891024.464694","first_shown":1798891024.386801,"revision_shown":1798891024.464694,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024464694?thread_ts=1798891024.074416&cid=C0APPROVALS"}');
INSERT INTO public.hilbot_requests VALUES ('b7a85d303fd64a069e02ceab18857059', 'local', 'job', 'deploy', '97800f7c24194e14a7516417d73a0802', 5, NULL, NULL, NULL, 21, '{"id":"b7a85d303fd64a069e02ceab18857059","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"deploy","fingerprint":"47f8e885cfc26a2106dbaf5ae11010dcd4d2bfc338c71b99d9d5649fbbd497d2","leases":["agent:local:e561eaf2018e4527874677631ae75caa"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"97800f7c24194e14a7516417d73a0802","number":5,"content":{"kind":"approval","action":"deploy","arguments":{"tag":"v1"},"reason":null,"editable":false,"locked":[],"formats":{},"omitted":[],"revealed":[],"masked":[],"described":[],"digest":null,"receiver":null,"objects":{},"argument_schema":null},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":["S0ONCALL"],"quorum":2,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":2,"opened_at":1798891024.4816158,"opened_seq":12,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null,"note":null}],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":true,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891024.508287","first_shown":1798891024.508287,"revision_shown":1798891024.508287,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024508287?thread_ts=1798891024.074416&cid=C0APPROVALS"}');
INSERT INTO public.hilbot_requests VALUES ('5ad169de873c4806a308be6e802edeee', 'local', 'job', 'name', '97800f7c24194e14a7516417d73a0802', 6, NULL, NULL, NULL, 15, '{"id":"5ad169de873c4806a308be6e802edeee","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"name","fingerprint":"c1d915e6b87b5775a5a1f15eedaec48ee3e6b1286dcb4e610f6667adca657daf","leases":["agent:local:e561eaf2018e4527874677631ae75caa"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"97800f7c24194e14a7516417d73a0802","number":6,"content":{"kind":"question","prompt":"Release name?","choices":[],"default":null,"yes_no":false},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":1,"opened_at":1798891024.5248938,"opened_seq":13,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":true,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891024.532703","first_shown":1798891024.532703,"revision_shown":1798891024.532703,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024532703?thread_ts=1798891024.074416&cid=C0APPROVALS"}');
INSERT INTO public.hilbot_requests VALUES ('2912f54c892b4d5087901eb1d6d034df', 'local', 'job', 'colour', '97800f7c24194e14a7516417d73a0802', 7, NULL, NULL, NULL, 16, '{"id":"2912f54c892b4d5087901eb1d6d034df","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"colour","fingerprint":"98799e3375b15a73dda3cf351f8efa4221449bef5d24b5d4cab066073251f329","leases":["agent:local:e561eaf2018e4527874677631ae75caa"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"97800f7c24194e14a7516417d73a0802","number":7,"content":{"kind":"question","prompt":"Colour?","choices":["red","blue"],"default":null,"yes_no":false},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":1,"opened_at":1798891024.5447636,"opened_seq":14,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":true,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891024.553374","first_shown":1798891024.553374,"revision_shown":1798891024.553374,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024553374?thread_ts=1798891024.074416&cid=C0APPROVALS"}');
INSERT INTO public.hilbot_requests VALUES ('7119c2a6fe3d4f01a80de4e88be82678', 'local', 'job', 'holiday', '97800f7c24194e14a7516417d73a0802', 8, NULL, NULL, NULL, 17, '{"id":"7119c2a6fe3d4f01a80de4e88be82678","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"holiday","fingerprint":"14ea8b92a39bbbad9e72931aa71ae7e4716a824c576225524799e320672ffa5a","leases":["agent:local:e561eaf2018e4527874677631ae75caa"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"97800f7c24194e14a7516417d73a0802","number":8,"content":{"kind":"form","prompt":"Holiday","fields":[{"name":"city","label":"City","type":"text","many":false,"required":true,"secret":false,"options":[],"initial":null,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null,"constraints":{}},{"name":"nights","label":"Nights","type":"integer","many":false,"required":false,"secret":false,"options":[],"initial":2,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null,"constraints":{}}],"correction":null},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":1,"opened_at":1798891024.565806,"opened_seq":15,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":true,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891024.572864","first_shown":1798891024.572864,"revision_shown":1798891024.572864,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024572864?thread_ts=1798891024.074416&cid=C0APPROVALS"}');
INSERT INTO public.hilbot_requests VALUES ('c1f5df50d5ac4c10ae39f55e1936a84d', 'local', 'job', 'resize', '97800f7c24194e14a7516417d73a0802', 10, NULL, NULL, NULL, 19, '{"id":"c1f5df50d5ac4c10ae39f55e1936a84d","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"resize","fingerprint":"40be825d0d375f9a00a7a1cb0c954ef0733aa9ac6deb0cbba9b5a5c13caee64c","leases":["agent:local:e561eaf2018e4527874677631ae75caa"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"97800f7c24194e14a7516417d73a0802","number":10,"content":{"kind":"approval","action":"resize","arguments":{"size":1,"api_key":"[masked]"},"reason":null,"editable":true,"locked":["api_key"],"formats":{},"omitted":[],"revealed":[],"masked":["api_key"],"described":[],"digest":"91d45de0a3db0ced3cfbd7e220a36c7773d4ae3fa4f4d87c7e86f07e4cd77f5d","receiver":null,"objects":{},"argument_schema":null},"attachments":[],"accepts_files":true,"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":1,"opened_at":1798891024.732579,"opened_seq":17,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":true,"would_ask":[],"use":null,"claim_grace":null,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891024.747124","first_shown":1798891024.747124,"revision_shown":1798891024.747124,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024747124?thread_ts=1798891024.074416&cid=C0APPROVALS"}');
INSERT INTO public.hilbot_requests VALUES ('72ed2573813c49b98e5bdcbfe4109b47', 'local', 'job', 'rotate', '97800f7c24194e14a7516417d73a0802', 9, NULL, NULL, NULL, 20, '{"id":"72ed2573813c49b98e5bdcbfe4109b47","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"rotate","fingerprint":"b71d33e5c2dc411f9a2035cce40a04cfbe6a76607a18625da619137a43cd8ebf","leases":["agent:local:e561eaf2018e4527874677631ae75caa"],"channel":"C0APPROVALS","channel_name":"approvals","thread_id":"97800f7c24194e14a7516417d73a0802","number":9,"content":{"kind":"approval","action":"rotate","arguments":{"user":"root","password":"[masked]"},"reason":null,"editable":false,"locked":["password"],"formats":{},"omitted":[],"revealed":[],"masked":["password"],"described":[],"digest":"a10a9c0aeedd56c97aa69f304b229ab6ed2c1f81c0912794b34f95ec1aea2591","receiver":null,"objects":{},"argument_schema":null},"attachments":[],"accepts_files":false,"warning":null,"policies":[{"approvers":[],"quorum":2,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[],"grant_for":null,"use_within":null}],"policy_names":[],"deputies":[],"repeat":null,"doubt":null,"revision":1,"version":2,"opened_at":1798891024.645247,"opened_seq":16,"recorded_revision":0,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null,"note":null}],"held":[],"patch":{},"edited_by":null,"edits":[],"refused":[],"commands":[],"received":{},"earlier_outputs":[],"ending":null,"takes_notes":false,"would_ask":[],"use":null,"claim_grace":60.0,"unclaimed":false,"not_accepted":null,"first_card":null,"gathers":false,"batch_id":null,"shared_card":null,"card_ts":"1798891024.660777","first_shown":1798891024.660777,"revision_shown":1798891024.660777,"closed":null,"attached_revision":0,"shown_attachments":[],"file_messages":{},"lost_revision":0,"outdated_version":0,"permalink":"http://127.0.0.1:46275/archives/C0APPROVALS/p1798891024660777?thread_ts=1798891024.074416&cid=C0APPROVALS"}');
INSERT INTO public.hilbot_runs VALUES ('local', 'job', 'C0APPROVALS', '97800f7c24194e14a7516417d73a0802', NULL, 'UCAROL', 1798891024.0448933);
INSERT INTO public.hilbot_threads VALUES ('97800f7c24194e14a7516417d73a0802', 'C0APPROVALS', '1798891024.074416', 10, NULL, NULL, 1798891024.7342868, NULL, 1798891037.632904, 6, false, NULL, '9aaac266777341b38ebf73274e154b1f');
INSERT INTO public.hilbot_turns VALUES ('redraw C0APPROVALS', '{"last": "local"}');
INSERT INTO public.hilbot_turns VALUES ('redraw C0APPROVALS local', '{"count": 4, "REST": "97800f7c24194e14a7516417d73a0802"}');
INSERT INTO public.hilbot_turns VALUES ('', '{"last": "post:C0APPROVALS"}');
INSERT INTO public.hilbot_turns VALUES ('redraw', '{"times": [1798891024.1046362, 1798891024.2479663, 1798891024.2993083, 1798891024.3403206, 1798891024.406846, 1798891024.48515, 1798891024.7630694, 1798891024.87475], "quick_for": 27, "last": "C0APPROVALS"}');
INSERT INTO public.hilbot_turns VALUES ('post:C0APPROVALS C0APPROVALS', '{"last": "local"}');
INSERT INTO public.hilbot_turns VALUES ('post:C0APPROVALS C0APPROVALS local', '{"count": 14, "QUIET": "97800f7c24194e14a7516417d73a0802", "REST": "97800f7c24194e14a7516417d73a0802"}');
INSERT INTO public.hilbot_turns VALUES ('post:C0APPROVALS', '{"times": [1798891024.0640712, 1798891024.175394, 1798891024.2021806, 1798891024.2756772, 1798891024.3178566, 1798891024.3636136, 1798891024.382306, 1798891024.4271293, 1798891024.4598255, 1798891024.5015063, 1798891024.5283012, 1798891024.5481012, 1798891024.5689323, 1798891024.6548498, 1798891024.7421668, 1798891024.7899365], "quick_for": null, "last": "C0APPROVALS"}');
INSERT INTO public.hilbot_version VALUES ('0012');
SELECT pg_catalog.setval('public.hilbot_outbox_id_seq', 29, true);
ALTER TABLE ONLY public.hilbot_audit
    ADD CONSTRAINT hilbot_audit_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.hilbot_contents
    ADD CONSTRAINT hilbot_contents_pkey PRIMARY KEY (request_id);
ALTER TABLE ONLY public.hilbot_erased_names
    ADD CONSTRAINT hilbot_erased_names_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.hilbot_facts
    ADD CONSTRAINT hilbot_facts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.hilbot_files
    ADD CONSTRAINT hilbot_files_pkey PRIMARY KEY (run_id, owner, sha256);
ALTER TABLE ONLY public.hilbot_grants
    ADD CONSTRAINT hilbot_grants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hilbot_inbox
    ADD CONSTRAINT hilbot_inbox_pkey PRIMARY KEY (source, id);
ALTER TABLE ONLY public.hilbot_leases
    ADD CONSTRAINT hilbot_leases_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hilbot_notes
    ADD CONSTRAINT hilbot_notes_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.hilbot_outbox
    ADD CONSTRAINT hilbot_outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hilbot_paces
    ADD CONSTRAINT hilbot_paces_pkey PRIMARY KEY (bucket);
ALTER TABLE ONLY public.hilbot_posts
    ADD CONSTRAINT hilbot_posts_pkey PRIMARY KEY (tag);
ALTER TABLE ONLY public.hilbot_rejections
    ADD CONSTRAINT hilbot_rejections_pkey PRIMARY KEY (call, request_id);
ALTER TABLE ONLY public.hilbot_requests
    ADD CONSTRAINT hilbot_requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hilbot_runs
    ADD CONSTRAINT hilbot_runs_pkey PRIMARY KEY (owner, id, channel);
ALTER TABLE ONLY public.hilbot_stops
    ADD CONSTRAINT hilbot_stops_pkey PRIMARY KEY (owner, run_id);
ALTER TABLE ONLY public.hilbot_tallies
    ADD CONSTRAINT hilbot_tallies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hilbot_threads
    ADD CONSTRAINT hilbot_threads_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hilbot_tokens
    ADD CONSTRAINT hilbot_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hilbot_turns
    ADD CONSTRAINT hilbot_turns_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.hilbot_version
    ADD CONSTRAINT hilbot_version_pkey PRIMARY KEY (version_num);
ALTER TABLE ONLY public.hilbot_webhook_outbox
    ADD CONSTRAINT hilbot_webhook_outbox_pkey PRIMARY KEY (webhook, seq);
ALTER TABLE ONLY public.hilbot_webhooks
    ADD CONSTRAINT hilbot_webhooks_pkey PRIMARY KEY (id);
CREATE INDEX hilbot_audit_by_run ON public.hilbot_audit USING btree (run_id, seq);
CREATE INDEX hilbot_grants_by_due ON public.hilbot_grants USING btree (due_at);
CREATE INDEX hilbot_grants_by_request ON public.hilbot_grants USING btree (request_id);
CREATE INDEX hilbot_grants_by_run ON public.hilbot_grants USING btree (run_id, owner);
CREATE INDEX hilbot_notes_by_run ON public.hilbot_notes USING btree (owner, run_id);
CREATE INDEX hilbot_outbox_by_lane ON public.hilbot_outbox USING btree (bucket, lane, rank);
CREATE INDEX hilbot_outbox_by_tag ON public.hilbot_outbox USING btree (tag);
CREATE INDEX hilbot_outbox_by_thread ON public.hilbot_outbox USING btree (thread_id, id);
CREATE INDEX hilbot_outbox_by_turn ON public.hilbot_outbox USING btree (bucket, channel, asker, lane, thread_id);
CREATE INDEX hilbot_outbox_quiet ON public.hilbot_outbox USING btree (bucket, asker, rank) WHERE (lane = 2);
CREATE INDEX hilbot_requests_by_change ON public.hilbot_requests USING btree (change);
CREATE INDEX hilbot_requests_by_closed ON public.hilbot_requests USING btree (closed, owner);
CREATE INDEX hilbot_requests_by_due ON public.hilbot_requests USING btree (due_at);
CREATE UNIQUE INDEX hilbot_requests_by_key ON public.hilbot_requests USING btree (owner, run_id, key);
CREATE INDEX hilbot_requests_by_lease ON public.hilbot_requests USING btree (lease);
CREATE UNIQUE INDEX hilbot_requests_by_thread ON public.hilbot_requests USING btree (thread_id, number);
CREATE INDEX hilbot_runs_by_thread ON public.hilbot_runs USING btree (thread_id);
CREATE INDEX hilbot_threads_by_busy ON public.hilbot_threads USING btree (busy_until);
CREATE INDEX hilbot_threads_by_gap ON public.hilbot_threads USING btree (gap);
CREATE INDEX hilbot_threads_by_ts ON public.hilbot_threads USING btree (channel, ts);
CREATE UNIQUE INDEX hilbot_tokens_by_hash ON public.hilbot_tokens USING btree (hash);
CREATE INDEX hilbot_webhook_outbox_by_due ON public.hilbot_webhook_outbox USING btree (webhook, next_at, seq);
