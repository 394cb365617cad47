-- Version 1 of the tables, holding the sessions in agent/testdata/v1. Never rewrite it.
CREATE TABLE hardy_events (
    session text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    line text NOT NULL
);
CREATE TABLE hardy_format (
    version integer NOT NULL
);
CREATE TABLE hardy_saved (
    session text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    data bytea NOT NULL
);
CREATE TABLE hardy_sessions (
    id text NOT NULL COLLATE pg_catalog."C",
    writer text NOT NULL,
    seq bigint DEFAULT 0 NOT NULL,
    parent text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    updated text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    waiting boolean DEFAULT false NOT NULL,
    digest text DEFAULT ''::text NOT NULL
);
CREATE TABLE hardy_tags (
    session text NOT NULL COLLATE pg_catalog."C",
    tag text NOT NULL COLLATE pg_catalog."C"
);
INSERT INTO hardy_events VALUES ('rich', 1, '{"version":1,"seq":1,"time":"2026-12-25T19:32:50.944267338Z","session":"rich","parent":"","agent":"main","kind":"start","start":{"meta":{"tenant":"acme"}}}');
INSERT INTO hardy_events VALUES ('rich', 2, '{"version":1,"seq":2,"time":"2026-12-25T19:32:50.944267601Z","session":"rich","parent":"","agent":"main","kind":"message","message":{"role":"user","parts":[{"text":"go"}]}}');
INSERT INTO hardy_events VALUES ('rich', 3, '{"version":1,"seq":3,"time":"2026-12-25T19:32:51.012653341Z","session":"rich","parent":"","agent":"main","kind":"mode","mode":"work"}');
INSERT INTO hardy_events VALUES ('rich', 4, '{"version":1,"seq":4,"time":"2026-12-25T19:32:51.013037074Z","session":"rich","parent":"","agent":"main","kind":"config","config":{"model":"scripted/model","tools":[{"name":"both","schema":"{\"type\":\"object\",\"properties\":{\"text\":{\"type\":\"string\"}},\"required\":[\"text\"],\"additionalProperties\":false}"},{"name":"bulky","schema":"{\"type\":\"object\",\"properties\":{\"text\":{\"type\":\"string\"}},\"required\":[\"text\"],\"additionalProperties\":false}"},{"name":"pay","schema":"{\"type\":\"object\",\"properties\":{\"text\":{\"type\":\"string\"}},\"required\":[\"text\"],\"additionalProperties\":false}"},{"name":"helper","description":"Hand a task to the helper agent and get its answer.","schema":"{\"type\":\"object\",\"properties\":{\"task\":{\"type\":\"string\",\"description\":\"The whole task. The agent sees nothing of this conversation.\",\"minLength\":1}},\"required\":[\"task\"],\"additionalProperties\":false}"}]}}');
INSERT INTO hardy_events VALUES ('rich', 5, '{"version":1,"seq":5,"time":"2026-12-25T19:32:51.013486873Z","session":"rich","parent":"","agent":"main","kind":"reply","reply":{"model":"scripted/model","message":{"role":"assistant","parts":[{"call":{"id":"call_FXNIBYFPVKC7","name":"both","arguments":"{\"text\":\"mail\"}"}},{"call":{"id":"call_ZHY4CRHB3A6T","name":"both","arguments":"{\"text\":\"ship\"}"}},{"call":{"id":"call_S3QSWQFPE2GQ","name":"bulky","arguments":"{\"text\":\"1\"}"}}]},"finish":"stop","usage":{"input":193,"output":36,"estimated":true},"duration_ns":118320}}');
INSERT INTO hardy_events VALUES ('rich', 6, '{"version":1,"seq":6,"time":"2026-12-25T19:32:51.017465261Z","session":"rich","parent":"","agent":"main","kind":"call","call":{"position":{"reply":5,"index":0},"id":"call_FXNIBYFPVKC7","name":"both","arguments":"{\"text\":\"mail\"}"}}');
INSERT INTO hardy_events VALUES ('rich', 7, '{"version":1,"seq":7,"time":"2026-12-25T19:32:51.024080985Z","session":"rich","parent":"","agent":"main","kind":"result","result":{"position":{"reply":5,"index":0},"call_id":"call_FXNIBYFPVKC7","name":"both","text":"mail done","stage":1,"duration_ns":173180}}');
INSERT INTO hardy_events VALUES ('rich', 8, '{"version":1,"seq":8,"time":"2026-12-25T19:32:51.024652589Z","session":"rich","parent":"","agent":"main","kind":"call","call":{"position":{"reply":5,"index":2},"id":"call_S3QSWQFPE2GQ","name":"bulky","arguments":"{\"text\":\"1\"}","repeatable":true}}');
INSERT INTO hardy_events VALUES ('rich', 9, '{"version":1,"seq":9,"time":"2026-12-25T19:32:51.02499996Z","session":"rich","parent":"","agent":"main","kind":"call","call":{"position":{"reply":5,"index":1},"id":"call_ZHY4CRHB3A6T","name":"both","arguments":"{\"text\":\"ship\"}"}}');
INSERT INTO hardy_events VALUES ('rich', 10, '{"version":1,"seq":10,"time":"2026-12-25T19:32:51.028148886Z","session":"rich","parent":"","agent":"main","kind":"result","result":{"position":{"reply":5,"index":1},"call_id":"call_ZHY4CRHB3A6T","name":"both","text":"ship done","stage":1,"duration_ns":87560}}');
INSERT INTO hardy_events VALUES ('rich', 11, '{"version":1,"seq":11,"time":"2026-12-25T19:32:51.052501671Z","session":"rich","parent":"","agent":"main","kind":"result","result":{"position":{"reply":5,"index":2},"call_id":"call_S3QSWQFPE2GQ","name":"bulky","text":"1 filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler fi\n\n[301 bytes are left out here. The result has 701 bytes in 1 lines. For the rest, call read_result with id \"call_S3QSWQFPE2GQ\" and offset 200.]\n\nller filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler filler","stage":1,"duration_ns":3241087,"saved":"5-2","size":701,"read":["file1"]}}');
INSERT INTO hardy_events VALUES ('rich', 12, '{"version":1,"seq":12,"time":"2026-12-25T19:32:51.097644328Z","session":"rich","parent":"","agent":"main","kind":"config","config":{"model":"scripted/model","tools":[{"name":"both","schema":"{\"type\":\"object\",\"properties\":{\"text\":{\"type\":\"string\"}},\"required\":[\"text\"],\"additionalProperties\":false}"},{"name":"bulky","schema":"{\"type\":\"object\",\"properties\":{\"text\":{\"type\":\"string\"}},\"required\":[\"text\"],\"additionalProperties\":false}"},{"name":"pay","schema":"{\"type\":\"object\",\"properties\":{\"text\":{\"type\":\"string\"}},\"required\":[\"text\"],\"additionalProperties\":false}"},{"name":"helper","description":"Hand a task to the helper agent and get its answer.","schema":"{\"type\":\"object\",\"properties\":{\"task\":{\"type\":\"string\",\"description\":\"The whole task. The agent sees nothing of this conversation.\",\"minLength\":1}},\"required\":[\"task\"],\"additionalProperties\":false}"},{"name":"read_result","description":"Read, a page at a time, the whole result of an earlier call that was cut short or cleared.","schema":"{\"type\":\"object\",\"properties\":{\"id\":{\"type\":\"string\",\"description\":\"The id of the call\"},\"offset\":{\"type\":\"integer\",\"description\":\"The byte to start at\",\"minimum\":0}},\"required\":[\"id\"],\"additionalProperties\":false}"}]}}');
INSERT INTO hardy_events VALUES ('rich', 13, '{"version":1,"seq":13,"time":"2026-12-25T19:32:51.108601745Z","session":"rich","parent":"","agent":"main","kind":"reply","reply":{"model":"scripted/model","message":{"role":"assistant","parts":[{"call":{"id":"call_K35V7I4AAWO3","name":"pay","arguments":"{\"text\":\"charge\"}"}}]},"written":[{"index":0,"name":"pay","arguments":"{text: \"charge\"}"}],"finish":"stop","usage":{"input":9000,"output":1},"duration_ns":126900}}');
INSERT INTO hardy_events VALUES ('rich', 14, '{"version":1,"seq":14,"time":"2026-12-25T19:32:51.116203145Z","session":"rich","parent":"","agent":"main","kind":"pause","pause":{"position":{"reply":13,"index":0},"questions":[{"id":"rich.13-0.q1","asker":"main","text":"Run pay?","proposal":{"tool":"pay","arguments":"{\"text\":\"charge\"}"}}],"approval":true}}');
INSERT INTO hardy_events VALUES ('rich', 15, '{"version":1,"seq":15,"time":"2026-12-25T19:32:51.116731742Z","session":"rich","parent":"","agent":"main","kind":"end","end":{"status":"waiting"}}');
INSERT INTO hardy_events VALUES ('rich', 16, '{"version":1,"seq":16,"time":"2026-12-25T19:32:51.131633028Z","session":"rich","parent":"","agent":"main","kind":"answer","answer":{"question":"rich.13-0.q1","author":"ann","approve":true}}');
INSERT INTO hardy_events VALUES ('rich', 17, '{"version":1,"seq":17,"time":"2026-12-25T19:32:51.145199234Z","session":"rich","parent":"","agent":"main","kind":"call","call":{"position":{"reply":13,"index":0},"id":"call_K35V7I4AAWO3","name":"pay","arguments":"{\"text\":\"charge\"}"}}');
INSERT INTO hardy_events VALUES ('rich', 18, '{"version":1,"seq":18,"time":"2026-12-25T19:32:51.157835201Z","session":"rich","parent":"","agent":"main","kind":"result","result":{"position":{"reply":13,"index":0},"call_id":"call_K35V7I4AAWO3","name":"pay","text":"charge done\n\n[Your JSON was mended (quoted a bare key); send plain, valid JSON next time.]","stage":4,"duration_ns":31480}}');
INSERT INTO hardy_events VALUES ('rich', 19, '{"version":1,"seq":19,"time":"2026-12-25T19:32:51.180517457Z","session":"rich","parent":"","agent":"main","kind":"compaction","compaction":{"history":[{"seq":2},{"seq":13},{"seq":18},{"message":{"role":"user","parts":[{"text":"Compacted."}]}}],"before":9192,"after":1376}}');
INSERT INTO hardy_events VALUES ('rich', 20, '{"version":1,"seq":20,"time":"2026-12-25T19:32:51.180861632Z","session":"rich","parent":"","agent":"main","kind":"reply","reply":{"model":"scripted/model","message":{"role":"assistant","parts":[{"call":{"id":"call_PZWYI3RHHZOA","name":"helper","arguments":"{\"task\":\"do it\"}"}}]},"finish":"stop","usage":{"input":344,"output":15,"estimated":true},"duration_ns":22126}}');
INSERT INTO hardy_events VALUES ('rich', 21, '{"version":1,"seq":21,"time":"2026-12-25T19:32:51.185615795Z","session":"rich","parent":"","agent":"main","kind":"call","call":{"position":{"reply":20,"index":0},"id":"call_PZWYI3RHHZOA","name":"helper","arguments":"{\"task\":\"do it\"}","repeatable":true,"delegates":true}}');
INSERT INTO hardy_events VALUES ('rich', 22, '{"version":1,"seq":22,"time":"2026-12-25T19:32:51.237191342Z","session":"rich","parent":"","agent":"main","kind":"rollup","rollup":{"session":"rich.20-0","usage":{"input":165,"output":18,"estimated":true}}}');
INSERT INTO hardy_events VALUES ('rich', 23, '{"version":1,"seq":23,"time":"2026-12-25T19:32:51.237652039Z","session":"rich","parent":"","agent":"main","kind":"pause","pause":{"position":{"reply":20,"index":0},"questions":[{"id":"rich.20-0.4-0.q1","asker":"helper","text":"Colour?"}]}}');
INSERT INTO hardy_events VALUES ('rich', 24, '{"version":1,"seq":24,"time":"2026-12-25T19:32:51.23801158Z","session":"rich","parent":"","agent":"main","kind":"end","end":{"status":"waiting"}}');
INSERT INTO hardy_events VALUES ('rich', 25, '{"version":1,"seq":25,"time":"2026-12-25T19:32:51.238284683Z","session":"rich","parent":"","agent":"main","kind":"queued","message":{"role":"user","parts":[{"text":"and hurry"}],"id":"F2U2LNG4JOBLAPQSSAOW5KYSGL"}}');
INSERT INTO hardy_events VALUES ('rich.20-0', 1, '{"version":1,"seq":1,"time":"2026-12-25T19:32:51.186213732Z","session":"rich.20-0","parent":"rich","agent":"helper","kind":"start","start":{"meta":{"tenant":"acme"},"parent_call":{"reply":20,"index":0}}}');
INSERT INTO hardy_events VALUES ('rich.20-0', 2, '{"version":1,"seq":2,"time":"2026-12-25T19:32:51.186214138Z","session":"rich.20-0","parent":"rich","agent":"helper","kind":"message","message":{"role":"user","parts":[{"text":"do it"}],"id":"task","author":"main"}}');
INSERT INTO hardy_events VALUES ('rich.20-0', 3, '{"version":1,"seq":3,"time":"2026-12-25T19:32:51.196062208Z","session":"rich.20-0","parent":"rich","agent":"helper","kind":"config","config":{"model":"scripted/model","tools":[{"name":"ask_user","description":"Ask the user a question and wait for the answer. Use it when you need a decision or a fact that you cannot find out yourself.","schema":"{\"type\":\"object\",\"properties\":{\"question\":{\"type\":\"string\",\"description\":\"One clear question\",\"minLength\":1},\"choices\":{\"type\":\"array\",\"description\":\"Suggested answers; the user may give another\",\"items\":{\"type\":\"string\"}}},\"required\":[\"question\"],\"additionalProperties\":false}"},{"name":"act","schema":"{\"type\":\"object\",\"properties\":{\"text\":{\"type\":\"string\"}},\"required\":[\"text\"],\"additionalProperties\":false}"}]}}');
INSERT INTO hardy_events VALUES ('rich.20-0', 4, '{"version":1,"seq":4,"time":"2026-12-25T19:32:51.196828343Z","session":"rich.20-0","parent":"rich","agent":"helper","kind":"reply","reply":{"model":"scripted/model","message":{"role":"assistant","parts":[{"call":{"id":"call_DNC674VJB34O","name":"ask_user","arguments":"{\"question\":\"Colour?\"}"}}]},"finish":"stop","usage":{"input":165,"output":18,"estimated":true},"duration_ns":29258}}');
INSERT INTO hardy_events VALUES ('rich.20-0', 5, '{"version":1,"seq":5,"time":"2026-12-25T19:32:51.19716851Z","session":"rich.20-0","parent":"rich","agent":"helper","kind":"call","call":{"position":{"reply":4,"index":0},"id":"call_DNC674VJB34O","name":"ask_user","arguments":"{\"question\":\"Colour?\"}","repeatable":true}}');
INSERT INTO hardy_events VALUES ('rich.20-0', 6, '{"version":1,"seq":6,"time":"2026-12-25T19:32:51.197416092Z","session":"rich.20-0","parent":"rich","agent":"helper","kind":"pause","pause":{"position":{"reply":4,"index":0},"questions":[{"id":"rich.20-0.4-0.q1","asker":"helper","text":"Colour?"}]}}');
INSERT INTO hardy_events VALUES ('rich.20-0', 7, '{"version":1,"seq":7,"time":"2026-12-25T19:32:51.208019225Z","session":"rich.20-0","parent":"rich","agent":"helper","kind":"end","end":{"status":"waiting"}}');
INSERT INTO hardy_format VALUES (1);
INSERT INTO hardy_saved VALUES ('rich', '5-2', '\x312066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c65722066696c6c6572');
INSERT INTO hardy_sessions VALUES ('rich', 'YJUBZ4AIR4LHGPRPP7KSLZ32GZ', 25, '', '2026-12-25T19:32:51.238284683Z', true, '{"version":1,"seq":1,"time":"2026-12-25T19:32:50.944267338Z","session":"","parent":"","agent":"main","kind":"start","start":{"meta":{"tenant":"acme"}}}
{"version":1,"seq":2,"time":"0001-01-01T00:00:00Z","session":"","parent":"","agent":"","kind":"message","message":{"role":"user","parts":[{"text":"go"}]}}
{"version":1,"seq":3,"time":"0001-01-01T00:00:00Z","session":"","parent":"","agent":"","kind":"pause","pause":{"position":{"reply":20,"index":0},"questions":[{"id":"rich.20-0.4-0.q1","asker":"helper","text":"Colour?"}]}}');
INSERT INTO hardy_sessions VALUES ('rich.20-0', 'OKQNNFCCELAAFRVJSP72KXXXW5', 7, 'rich', '2026-12-25T19:32:51.208019225Z', true, '{"version":1,"seq":1,"time":"2026-12-25T19:32:51.186213732Z","session":"","parent":"rich","agent":"helper","kind":"start","start":{"meta":{"tenant":"acme"}}}
{"version":1,"seq":2,"time":"0001-01-01T00:00:00Z","session":"","parent":"","agent":"","kind":"message","message":{"role":"user","parts":[{"text":"do it"}]}}
{"version":1,"seq":3,"time":"0001-01-01T00:00:00Z","session":"","parent":"","agent":"","kind":"pause","pause":{"position":{"reply":4,"index":0},"questions":[{"id":"rich.20-0.4-0.q1","asker":"helper","text":"Colour?"}]}}');
INSERT INTO hardy_tags VALUES ('rich', 'a921cdf6aae79ed68d24fad3b5c75a5fe362813f2b09e44298a2da45510f1510');
INSERT INTO hardy_tags VALUES ('rich.20-0', 'a921cdf6aae79ed68d24fad3b5c75a5fe362813f2b09e44298a2da45510f1510');
ALTER TABLE ONLY hardy_events
    ADD CONSTRAINT hardy_events_pkey PRIMARY KEY (session, seq);
ALTER TABLE ONLY hardy_format
    ADD CONSTRAINT hardy_format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY hardy_saved
    ADD CONSTRAINT hardy_saved_pkey PRIMARY KEY (session, name);
ALTER TABLE ONLY hardy_sessions
    ADD CONSTRAINT hardy_sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hardy_tags
    ADD CONSTRAINT hardy_tags_pkey PRIMARY KEY (session, tag);
CREATE INDEX hardy_sessions_parent ON hardy_sessions USING btree (parent) WHERE (parent <> ''::text);
CREATE INDEX hardy_sessions_unused ON hardy_sessions USING btree (id) WHERE (seq = 0);
CREATE INDEX hardy_sessions_updated ON hardy_sessions USING btree (updated);
CREATE INDEX hardy_sessions_waiting ON hardy_sessions USING btree (updated) WHERE waiting;
CREATE INDEX hardy_tags_tag ON hardy_tags USING btree (tag, session);
ALTER TABLE ONLY hardy_events
    ADD CONSTRAINT hardy_events_session_fkey FOREIGN KEY (session) REFERENCES hardy_sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY hardy_saved
    ADD CONSTRAINT hardy_saved_session_fkey FOREIGN KEY (session) REFERENCES hardy_sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY hardy_tags
    ADD CONSTRAINT hardy_tags_session_fkey FOREIGN KEY (session) REFERENCES hardy_sessions(id) ON DELETE CASCADE;
